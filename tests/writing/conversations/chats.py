"""Builds messages, and reads conversations back."""

import json
from urllib.parse import quote


def user(text, **more):
    return {"role": "user", "content": text, **more}


def assistant(text, **more):
    return {"role": "assistant", "content": text, **more}


def system(text, **more):
    return {"role": "system", "content": text, **more}


def call(name, id_="c1", **arguments):
    made = {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [made]}


def result(text, id_="c1"):
    return {"role": "tool", "tool_call_id": id_, "content": text}


def turns(count, topic="step"):
    return [(assistant if number % 2 else user)(f"On {topic} {number}.") for number in range(count)]


def at(name, route="conversations"):
    return f"/{route}/{quote(name, safe='')}"


def send(caller, messages, **fields):
    return caller.say(*messages, **{"infer": False, **fields})["result"]


def kept(caller, name="c", **scope):
    return [one["message"] for one in caller.all(at(name), **(scope or {"user_id": "u1"}))]


def every_transcript(caller):
    return [kept(caller, one["id"]) for one in reversed(caller.all("/conversations", user_id="u1"))]
