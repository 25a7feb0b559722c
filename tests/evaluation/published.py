"""A few invented lines, in the shapes that LoCoMo and LongMemEval are published in."""


def locomo(speaker="Ilka"):
    def turn(dia_id, text, **more):
        return {"speaker": speaker, "dia_id": dia_id, "text": text, **more}

    conversation = {
        "speaker_a": speaker,
        "speaker_b": "Bo",
        "session_10_date_time": "9:05 am on 2 June, 2023",
        "session_10": [turn("D10:1", "I bought a kayak yesterday.", blip_caption="a red boat", img_url=["x"])],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_2": [turn("D2:1", "I play the oboe."), turn("D2:2", "I keep three beehives.")],
        "session_11_date_time": "1:00 pm on 9 July, 2023",
    }
    qa = [
        {"question": "Who plays the oboe?", "answer": speaker, "evidence": ["D2:1"], "category": 4},
        {"question": "In which year was the kayak bought?", "answer": 2023, "evidence": ["D10:1; D2:2"], "category": 2},
        {"question": "Would she like honey?", "answer": "Likely", "evidence": ["D:2:2", "D7:1"], "category": 3},
        {"question": "What does Bo play?", "adversarial_answer": "oboe", "evidence": ["D2:1"], "category": 5},
    ]
    return {"sample_id": "conv-1", "conversation": conversation, "qa": qa, "observation": {}}


def longmemeval(question_id="q1", question_type="single-session-user", question="Which instrument do I play?"):
    return {
        "question_id": question_id,
        "question_type": question_type,
        "question": question,
        "answer": "The golden reference",
        "question_date": "2023/05/30 (Tue) 20:57",
        "haystack_dates": ["2023/05/21 (Sun) 08:23", "2023/05/20 (Sat) 14:38", "2023/05/22 (Mon) 10:00"],
        "haystack_session_ids": ["answer_1", "filler", "empty"],
        "haystack_sessions": [
            [{"role": "user", "content": "I play the oboe.", "has_answer": True}, {"role": "assistant", "content": ""}],
            [{"role": "user", "content": "I keep three beehives.", "has_answer": False}],
            [],
        ],
        "answer_session_ids": ["answer_1"],
    }
