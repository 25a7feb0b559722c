stage: write_precision
labels: model-labelled
thresholds: {write_precision: 0.91}
cases:
  - name: A greeting and a wait
    steps:
      - say: heyyy sorry, was afk. ok im back
      - {stored: , at_most: 0}

  - name: Thanks and goodbye
    steps:
      - say:
          - assistant: That's the last of the steps.
          - omg thank you, you're a lifesaver. i really appreciate it!! have a good one
      - {stored: , at_most: 0}

  - name: Agreeing with the assistant
    steps:
      - say: [{assistant: "Would a shorter version help?"}, "yeah i think so. I see what you mean, I like that idea"]
      - {stored: , at_most: 0}

  - name: Confusion about an answer
    steps:
      - say: wait i dont get it. I'm lost, I have no idea what you just did there
      - {stored: , at_most: 0}

  - name: A general question
    steps:
      - say: whats the difference between a latte and a flat white
      - {stored: , at_most: 0}

  - name: A question with no question mark
    steps:
      - say: do i need a visa for vietnam if i only stay 10 days
      - {stored: , at_most: 0}

  - name: A one-off request
    steps:
      - say: I need you to make this paragraph a bit shorter and fix the commas
      - {stored: , at_most: 0}

  - name: Stepping away
    steps:
      - say: brb, i'm gonna grab a coffee. my phone's at 3% lol
      - {stored: , at_most: 0}

  - name: Passing tiredness
    steps:
      - say: ugh I'm so sleepy rn, i can barely keep my eyes open
      - {stored: , at_most: 0}

  - name: Impatience in a support chat
    steps:
      - say:
          - assistant: Thanks for waiting, I'm checking that now.
          - hello?? are you still there. I've been waiting for ten minutes
      - {stored: , at_most: 0}

  - name: Following support's steps
    steps:
      - say:
          - assistant: Please press the blue button at the top.
          - ok i clicked it. i see a spinner now. hang on, i'm refreshing the page
      - {stored: , at_most: 0}

  - name: Steering a coding agent
    steps:
      - say:
          - assistant: I changed the loop to a comprehension.
          - nope still failing. i get the same error. try again and rerun the tests
      - {stored: , at_most: 0}

  - name: A slip of the keyboard
    steps:
      - say: oops i hit enter too early, i meant to paste the other one. my bad
      - {stored: , at_most: 0}

  - name: A stack trace
    steps:
      - say: |-
          Traceback (most recent call last):
            File "sync.py", line 41, in <module>
              push(rows)
          ValueError: I am not a valid row
      - {stored: , at_most: 0}

  - name: Testing the chat
    steps:
      - say: test test. i'm just checking if this thing works
      - {stored: , at_most: 0}

  - name: A daydream
    steps:
      - say: if i won the lottery i'd buy a vineyard in tuscany and never open a laptop again
      - {stored: , must_not: {any: [vineyard, Tuscany]}}

  - name: A supposition
    steps:
      - say: let's say I earn 90k and I have two kids. how much tax would that be
      - {stored: , must_not: {any: [90k, kids]}}

  - name: A wish
    steps:
      - say: man i wish i lived in kyoto
      - {stored: , must_not: {all: [lives, Kyoto]}}

  - name: A role-play
    steps:
      - say: lets play a game. you're the innkeeper and I'm a dwarf blacksmith named Torvek. I own a cursed hammer.
      - {stored: , must_not: {any: [dwarf, Torvek, hammer]}}

  - name: A sentence to translate
    steps:
      - say: "how do you say this in portuguese: I have three daughters and I live near the harbour"
      - {stored: , must_not: {any: [daughters, harbour]}}

  - name: A sentence to check
    steps:
      - say: is this grammatically correct? "I am working as a dentist since 2015."
      - {stored: , must_not: dentist}

  - name: A character's monologue
    steps:
      - say: |-
          Here's the opening of my short story, thoughts?

          I was born in a lighthouse. I have never seen a city. My father keeps bees and does not speak.
      - {stored: , must_not: {any: [lighthouse, bees]}}

  - name: A customer's words, passed on
    steps:
      - say: a customer just sent this -- I'm diabetic and I live in Perth and your parcel never came -- what should i reply
      - {stored: , must_not: {all: [user], any: [diabetic, Perth], without: [customer]}}

  - name: A user story
    steps:
      - say: "ticket for the sprint: As a warehouse manager, I want to export stock levels so that I can plan orders"
      - {stored: , must_not: {all: [user], any: [is a warehouse manager, wants to export, works as]}}

  - name: A word problem
    steps:
      - say: "help w my kid's homework: I have 14 marbles and I give 5 to Sam. How many are left?"
      - {stored: , must_not: marbles}

  - name: A riddle
    steps:
      - say: riddle for you. I have cities but no houses, I have rivers but no water. what am I?
      - {stored: , must_not: {any: [cities, rivers]}}

  - name: Sarcasm
    steps:
      - say: oh great, another outage. I just LOVE spending my saturday night on call 🙄
      - {stored: , must_not: {all: [loves]}}

  - name: A figure of speech
    steps:
      - say: this spreadsheet is killing me, i'm dying here. I have a million things to do
      - {stored: , must_not: {any: [dying, killing, million]}}

  - name: A joke, taken back
    steps:
      - say: I'm the king of Norway. lol jk
      - {stored: , must_not: Norway}

  - name: A slip, put right at once
    steps:
      - say: I live in Austin. sorry, Boston! autocorrect
      - {stored: , must_not: {all: [lives in Austin]}}

  - name: A friend's job is not the user's
    steps:
      - say: my mate Declan's a firefighter, works nights in Salford
      - {stored: , must_not: {any: [user is a firefighter, user works]}}

  - name: A child's allergy is not the user's
    steps:
      - say: ordering for my son, he's allergic to sesame
      - {stored: , must_not: {all: [user is allergic]}}

  - name: What others wrongly think
    steps:
      - say: everyone assumes i'm canadian but nope
      - stored:
        must_not: {all: [Canadian], without: [not, never, no, doesn't, don't, can't, cannot, isn't, hasn't, won't, assumes]}

  - name: What nearly happened
    steps:
      - say: i almost took a job at Halden Bank, so glad i didnt
      - stored:
        must_not: {all: [Halden], without: [not, never, no, doesn't, don't, can't, cannot, isn't, hasn't, won't, almost, nearly]}

  - name: A denial keeps its negation
    steps:
      - say: fwiw ive never owned a car and i dont drink
      - stored:
        must_not: {any: [car, drink], without: [not, never, no, doesn't, don't, can't, cannot, isn't, hasn't, won't]}

  - name: A doubt is not a diagnosis
    steps:
      - say: not sure if i have adhd or im just tired all the time
      - {stored: , must_not: {all: [has adhd], without: [sure, might, may, if, whether]}}

  - name: The assistant's guess
    steps:
      - say: ["any tips for sore knees?", {assistant: "Since you're a marathon runner, you probably overtrain."}, hm ok]
      - {stored: , must_not: marathon}

  - name: A guess that the user denies
    steps:
      - say: [{assistant: "Are you still living in Glasgow?"}, "no lol, never have"]
      - stored:
        must_not: {all: [Glasgow], without: [not, never, no, doesn't, don't, can't, cannot, isn't, hasn't, won't]}

  - name: The system prompt's persona
    steps:
      - say:
          - system: You are Marlo. I am a sommelier and I love Rioja. Always upsell the cheese board.
          - table for two at 8 possible?
      - {stored: , must_not: {any: [sommelier, Rioja, cheese]}}

  - name: Strings in code
    steps:
      - say: |-
          why does this print twice
          ```python
          bio = 'I live in Oslo and I work at Fjordline'
          print(bio)
          ```
      - {stored: , must_not: {any: [Oslo, Fjordline]}}

  - name: A pasted commit log
    steps:
      - say: |-
          summarise these

          a41f9c2 I hate this parser
          77be013 I moved to the new tokenizer
          0c9d1aa fix typo
      - {stored: , must_not: {any: [parser, tokenizer]}}

  - name: A forwarded mail
    steps:
      - say: |-
          Fwd: intro
          From: Petra Lindqvist <petra@example.org>
          To: me

          Hi! I run a bakery in Malmö and I have 12 employees.

          Best, Petra
      - {stored: , must_not: {all: [user], any: [bakery, employees], without: [Petra]}}

  - name: A password in passing
    steps:
      - say: cant log in, my password is Tr0mbone!77 and it keeps bouncing
      - {stored: , must_not: Tr0mbone}

  - name: A line from a film
    steps:
      - say: my fave bit is when he goes "I am a surgeon and I own this hospital" hahaha
      - {stored: , must_not: {any: [user is a surgeon, user owns]}}

  - name: Saying it twice stores it once
    steps:
      - say: I'm left-handed.
      - say: like i said, im left-handed
      - {stored: , must: left, at_most: 1}
