"""The demo's customers, conversations and documents. Fernway, its customers and its partners are all invented."""

from typing import NamedTuple


class Chat(NamedTuple):
    user_id: str
    id: str
    days_ago: int
    turns: tuple[str, ...]
    """The messages alternate between the customer and the agent, and the customer begins."""


CHATS = (
    Chat(
        "maya",
        "welcome",
        120,
        (
            "Hi, my name is Maya Lindqvist. I live in Bristol and I work at Halden Robotics.",
            "Welcome to Fernway, Maya. Is there anything we should know when we book for you?",
            "I am vegetarian, and I am allergic to peanuts. I prefer window seats.",
            "Noted. We will order a vegetarian meal and tell the airline about the allergy.",
        ),
    ),
    Chat(
        "maya",
        "summer-trip",
        9,
        (
            "I moved to Lisbon last month, so please stop suggesting flights from Bristol.",
            "Congratulations on the move. Where would you like to go?",
            "My sister Elin lives in Stockholm. I am visiting her next month. I have a dog named Biscuit.",
            "There is a direct flight each morning, and small dogs may travel in the cabin.",
        ),
    ),
    Chat(
        "tomas",
        "missed-connection",
        30,
        (
            "I missed my connection in Frankfurt yesterday. I hate short layovers.",
            "I am sorry. I have moved you to the 14:10, and will leave at least two hours from now on.",
            "Thanks. I work at Brightwater Labs and I live in Prague. My manager Irena approves my trips.",
            "Understood. I will send each itinerary to Irena first.",
        ),
    ),
    Chat(
        "priya",
        "family-holiday",
        3,
        (
            "I live in Leeds. My husband Arun uses a wheelchair. We love travelling by train.",
            "I will look for step-free stations and hotels. Do you have a place in mind?",
            "We visited Edinburgh last year. My daughter Anika loves castles.",
            "Then Conwy may suit you: it has a castle beside the station.",
        ),
    ),
    Chat(
        "jonas",
        "first-call",
        14,
        (
            "I live in Hamburg and I play the cello. I work at Nordlicht Ensemble.",
            "Welcome to Fernway, Jonas. Does the cello travel with you?",
            "Yes. I always book a second seat for my cello. I prefer morning flights.",
            "Then I will ask for two seats together on every flight.",
        ),
    ),
)

CANCELLED_CHAT = Chat("jonas", "autumn-tour", 1, ("I am playing in Vienna next month.",))

HANDBOOK = """\
# Refunds

A customer may cancel any booking within 24 hours and get all their money back. After that, flexible fares are \
refunded in full and saver fares as a voucher. Refunds reach the customer's card within {days} days.

# Missed connections

If we sold both flights, we rebook the customer on the next one at no charge. When the wait is over six hours, we \
also pay for a hotel.

# Pets

Cats and dogs under 8 kg may travel in the cabin. Each needs a pet passport, and a place booked 48 hours ahead.

# Accessibility

Ask for station or airport assistance at least 36 hours ahead. Confirm step-free rooms with the hotel in writing.
"""

REBOOKING = {
    "triggers": ["A customer misses a connection"],
    "steps": [
        "Check that Fernway sold both flights.",
        "Offer the next two departures.",
        "Book a hotel if the wait is over six hours.",
        "Send the new itinerary.",
    ],
}

QUESTIONS = (
    ("maya", "Which meal should we order?"),
    ("maya", "Where does Maya live?"),
    ("tomas", "How long a layover should we leave?"),
    ("priya", "What does the family need from a hotel?"),
)
