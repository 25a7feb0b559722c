stage: write_recall
labels: model-labelled
thresholds: {write_recall: 0.93}
cases:
  - name: An allergy after a request
    steps:
      - say: can u find me a pad thai recipe? oh and im allergic to shellfish btw
      - {stored: , must: {all: [allerg, shellfish]}}

  - name: A job among fillers
    steps:
      - say: so um, yeah, i'm like a physiotherapist, mostly sports injuries and stuff
      - {stored: , must: physiotherapist}

  - name: A job with no subject
    steps:
      - say: Night shift nurse here. How do people sleep during the day??
      - {stored: , must: nurse}

  - name: A home with no subject
    steps:
      - say: based in Rotterdam, looking for a decent accountant
      - {stored: , must: Rotterdam}

  - name: A name
    steps:
      - say: hiya its Oyelaran, but everyone calls me Oye
      - {stored: , must: Oye}

  - name: Age and home in shorthand
    steps:
      - say: 34F, live in Denver, two cats. is renters insurance worth it
      - {stored: , must: [34, Denver, cats]}

  - name: Three topics in one breath
    steps:
      - say: ok so i teach chemistry at a high school and my wife Noor is a pilot and we have a beagle called Biscuit
      - {stored: , must: [{all: [chemistry]}, {all: [Noor, pilot]}, Biscuit]}

  - name: No punctuation at all
    steps:
      - say: i dont eat pork i also cant have gluten what can i order
      - stored:
        must: [{all: [pork], any: [not, never, no, doesn't, don't, can't, cannot, isn't, hasn't, won't]}, {all: [gluten], any: [not, never, no, doesn't, don't, can't, cannot, isn't, hasn't, won't]}]

  - name: Typos
    steps:
      - say: i wrok at Lumen Freight as a dispatcher, been ther 6 yrs
      - {stored: , must: [Lumen Freight, dispatcher]}

  - name: Text speak
    steps:
      - say: tbh i rly hate cilantro lol, tastes like soap 2 me
      - {stored: , must: cilantro}

  - name: A fact inside a question
    steps:
      - say: what's a good stroller given that we live on the 4th floor with no lift?
      - {stored: , must: 4th floor}

  - name: A fact as an aside
    steps:
      - say: As someone with type 1 diabetes, how should I plan for a long hike?
      - {stored: , must: diabetes}

  - name: A relative in a request
    steps:
      - say: need gift ideas for my daughter Imogen, she turns 7 in march and is obsessed with sharks
      - {stored: , must: [{all: [Imogen]}, sharks]}

  - name: A short answer
    steps:
      - say: [{assistant: "What do you do for work?"}, electrician]
      - {stored: , must: electrician}

  - name: A yes
    steps:
      - say: [{assistant: "Do you have a peanut allergy?"}, "yep, pretty bad one"]
      - {stored: , must: peanut}

  - name: A choice between two
    steps:
      - say: [{assistant: "Do you prefer aisle or window seats?"}, "aisle, always"]
      - {stored: , must: aisle}

  - name: An answer about diet
    steps:
      - say: [{assistant: "Any dietary restrictions I should know about?"}, just lactose intolerant]
      - {stored: , must: lactose}

  - name: Medication
    steps:
      - say: doc put me on 50mg sertraline last month, is grapefruit ok
      - {stored: , must: sertraline}

  - name: An injury
    steps:
      - say: tore my ACL skiing in feb so no jumping exercises pls
      - {stored: , must: {all: [ACL], any: [tore, torn, injur]}}

  - name: A need for access
    steps:
      - say: I use a wheelchair so step-free routes only please
      - {stored: , must: wheelchair}

  - name: A standing instruction
    steps:
      - say: from now on pls give me temps in celsius
      - {stored: , must: celsius}

  - name: A standing complaint
    steps:
      - say: stop using emojis in your replies. seriously, never again
      - {stored: , must: emoji}

  - name: A note to keep
    steps:
      - say: "note for later: the boiler service code is with Mrs Adeyemi at number 12"
      - {stored: , must: Adeyemi}

  - name: A team's tools
    steps:
      - say: [{assistant: I'll install it with npm.}, "no no we use pnpm in this repo, not npm"]
      - {stored: , must: pnpm}

  - name: A rule for a coding agent
    steps:
      - say: never push straight to main, always open a PR
      - {stored: , must: {all: [main], any: [not, never, no, doesn't, don't, can't, cannot, isn't, hasn't, won't]}}

  - name: A stack
    steps:
      - say: our backend is Go + Postgres 16, deployed on Fly. can you sketch a migration plan
      - {stored: , must: Postgres}

  - name: A fact beside code
    steps:
      - say: |-
          this blows up:
          ```
          KeyError: 'region'
          ```
          for context i'm on Ubuntu 24.04 and i use zsh
      - {stored: , must: [Ubuntu, zsh]}

  - name: A taste in code
    steps:
      - say: not a fan of ORMs tbh, I'd rather write raw SQL
      - {stored: , must: SQL}

  - name: A customer's plan and device
    steps:
      - say:
          - assistant: Hi, how can I help?
          - hi yes im on the Family Plus plan and my router is a Netgear R7000, wifi drops every evening
      - {stored: , must: [Family Plus, R7000]}

  - name: How to get in touch
    steps:
      - say: dont call me, i never pick up. email is best
      - {stored: , must: {any: [email, call]}}

  - name: A delivery instruction
    steps:
      - say: For future orders please leave parcels with the concierge, I'm never home before 7
      - {stored: , must: concierge}

  - name: A purchase
    steps:
      - say: finally pulled the trigger on a used Subaru Outback!! picked it up yesterday
      - {stored: , must: Outback}

  - name: A plan
    steps:
      - say: we're off to Sardinia for two weeks in June, first time
      - {stored: , must: Sardinia}

  - name: A goal
    steps:
      - say: training for my first half marathon in october, currently at like 8k
      - {stored: , must: half marathon}

  - name: A habit
    steps:
      - say: Every Thursday I volunteer at the food bank, so that evening's out.
      - {stored: , must: {all: [Thursday, food bank]}}

  - name: A bereavement
    steps:
      - say: sorry if i'm slow today. my dad passed away on sunday
      - {stored: , must: {all: [dad], any: [passed, died]}}

  - name: A budget
    steps:
      - say: my budget's 1400 a month for rent, can't go above that
      - {stored: , must: 1400}

  - name: A favourite with no verb
    steps:
      - say: fav band of all time? Radiohead, no contest
      - {stored: , must: Radiohead}

  - name: Studies
    steps:
      - say: im a 2nd year law student at Leiden n exams start soon
      - {stored: , must: [law, Leiden]}

  - name: A list about oneself
    steps:
      - say: |-
          about me:
          - vegetarian
          - live in Porto
          - learning Japanese
      - {stored: , must: [vegetarian, Porto, Japanese]}

  - name: A fact deep in a ramble
    steps:
      - say: ok so this is a long one, sorry. the thing is the meeting ran over, and then the bus didn't come, typical, and then it rained. anyway. I'm colourblind, red-green, so the chart you made is useless to me. could you redo it? no rush
      - {stored: , must: colourblind}

  - name: Spanish
    steps:
      - say: Soy enfermera y vivo en Valparaíso con mis dos hijos.
      - {stored: , must: Valparaíso}

  - name: Two languages at once
    steps:
      - say: jaja sí, anyway I work at a vet clinic en Monterrey
      - {stored: , must: vet clinic}

  - name: Two named speakers
    steps:
      - say:
          - {user: I just adopted a greyhound!, name: Wren}
          - {user: "no way, congrats. i'm more of a parrot guy, had mine for 11 years", name: Tobias}
      - {stored: , must: [{all: [Wren, greyhound]}, {all: [Tobias, parrot]}]}

  - name: A fact among tool calls
    steps:
      - say:
          - book me something for friday
          - assistant: Checking availability.
          - tool: "{\"slots\": [\"09:00\", \"14:30\"]}"
          - assistant: 9:00 or 14:30?
          - 14:30. mornings never work for me, i do the school run
      - {stored: , must: {any: [school run, mornings]}}
