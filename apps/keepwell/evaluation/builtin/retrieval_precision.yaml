stage: retrieval_precision
labels: model-labelled
thresholds: {retrieval_precision: 0.95}
cases:
  - name: Trivia finds nothing personal
    steps:
      - remember: &household
          - Is allergic to kiwi fruit.
          - Works as a radiographer at St Brannock's Hospital.
          - Has a greyhound called Pilot.
          - Her daughter Maeve is nine and plays the clarinet.
          - Her husband Tomasz is vegetarian.
          - Drives a 2016 Honda Jazz.
          - Takes 75 mcg of levothyroxine each morning.
          - Is scared of flying, and takes the train where she can.
          - Is saving for a loft conversion.
          - Her mother lives in a care home in Whitby.
          - Goes bouldering on Wednesday evenings.
          - Can't stand horror films.
      - {search: how tall is mount kilimanjaro, min_score: 0.1, at_most: 0}

  - name: Arithmetic finds nothing
    steps:
      - remember: &customer
          - Order 88213 was a walnut desk, which arrived with a cracked leg.
          - Order 88231 was a floor lamp, delivered on time.
          - Was refunded 45 euros in March for a late delivery.
          - Wants to be contacted by text message, not by phone.
          - Parcels go to the side door, as the front bell is broken.
          - Pays by invoice, through the company Aldous Design.
          - Has been a Gold member since 2019.
          - Threatened to cancel if another delivery is missed.
          - Speaks French and some English.
          - Is furnishing a holiday cottage in Brittany.
      - {search: whats 17% of 240, min_score: 0.1, at_most: 0}

  - name: Small talk finds nothing
    steps:
      - remember: &codebase
          - The API is written in Go 1.22.
          - Run the tests with make check, never with go test alone.
          - Staging deploys on every merge; production deploys on Tuesdays only.
          - Ifeoma owns the billing service.
          - Bartek owns the search service.
          - Money is stored as integer cents, never as floats.
          - Error E4012 means that the tenant's quota is used up.
          - Error E4021 means that the webhook signature is wrong.
          - We dropped MongoDB because transactions kept timing out.
          - Secrets live in Vault, under kv/payments.
          - Commit subjects are imperative and under 60 characters.
          - The flaky test is TestLedgerRollover, which fails around midnight UTC.
      - {search: "haha ok thanks, good morning btw", min_score: 0.1, at_most: 0}

  - name: A topic never mentioned finds nothing
    steps:
      - remember: *codebase
      - {search: "what's my favourite ice cream flavour?", min_score: 0.1, at_most: 0}

  - name: A shared word in another sense finds nothing
    steps:
      - remember: *household
      - {search: who composed the jazz standard Take Five, min_score: 0.1, at_most: 0}

  - name: One of two like error codes
    steps:
      - remember: *codebase
      - {search: "getting E4021 in the logs, whats that", limit: 1, must: signature}

  - name: One of two like order numbers
    steps:
      - remember: *customer
      - {search: what was in order 88231, limit: 1, must: floor lamp}

  - name: One of two owners
    steps:
      - remember: *codebase
      - {search: who do i ping about billing, limit: 1, must: Ifeoma}

  - name: The husband's diet, not her allergy
    steps:
      - remember: *household
      - {search: does Tomasz eat meat, limit: 1, must: vegetarian}

  - name: The dog, not the fear of flying
    steps:
      - remember: *household
      - {search: "who is Pilot?", limit: 1, must: greyhound}

  - name: The user's own home
    steps:
      - remember:
          - Her brother lives in Tallinn.
          - The user lives in Riga.
          - The user's best friend lives in Vilnius.
          - The user once visited Helsinki.
      - {search: where do i live, limit: 1, must: Riga}

  - name: A dislike, not a liking
    steps:
      - remember: [Loves mushrooms., Hates olives., Loves aubergine., Likes capers.]
      - {search: "which food does he dislike?", limit: 1, must: olives}

  - name: Who manages whom
    steps:
      - remember: [Sunniva reports to Kwame., Kwame reports to Odile., Odile likes short meetings.]
      - {search: who is Kwame's boss, limit: 1, must: Odile}

  - name: Java the island
    steps:
      - remember:
          - Spent a month backpacking across Java and Bali.
          - Wrote Java at a bank for six years.
          - Drinks two espressos a day.
      - {search: which programming languages does she know, limit: 1, must: bank}

  - name: The next appointment, not the last
    steps:
      - remember:
          - Had a dental check-up in January 2024.
          - Has a dental check-up booked for 9 November 2027.
          - Had an eye test in May 2024.
      - {search: "dentist appointment in 2027?", limit: 1, must: November}

  - name: A context about a car holds no health or family
    steps:
      - remember: *household
      - {context: what car do i have again, must: Honda, must_not: [levothyroxine, clarinet, care home]}

  - name: A context about tests holds no owners or secrets
    steps:
      - remember: *codebase
      - {context: how do i run the tests, must: make check, must_not: [Vault, Bartek, MongoDB]}

  - name: A context about delivery holds no language or membership
    steps:
      - remember: *customer
      - {context: where should the courier leave the parcel, must: side door, must_not: [French, Gold]}

  - name: A replaced value is left out
    steps:
      - {remember: Shoe size is 41., key: shoe_size, at: 2024-02-01}
      - {remember: Shoe size is 42., key: shoe_size, at: 2025-02-01}
      - {search: shoe size, must: 42, must_not: 41}

  - name: An expired memory is left out
    steps:
      - {remember: Has a voucher for free shipping., at: 2024-01-05, expires_at: 2024-02-05}
      - remember: Usually picks express shipping.
      - {search: shipping voucher, must: express, must_not: voucher}

  - name: Last week leaves out last year
    steps:
      - {remember: Went to a pottery class., at: 2024-06-11}
      - {remember: Went to a salsa class., at: 2025-06-11}
      - {remember: Went to a first aid class., at: 2025-02-03}
      - {search: which class did i go to last week, at: 2025-06-18, limit: 1, must: salsa}

  - name: The speaker who was asked about
    steps:
      - say:
          - {user: I'm reading Dune at the moment., name: Ravi}
          - {user: I'm reading Persuasion at the moment., name: Colette}
      - {search: what is Colette reading, limit: 1, must: Persuasion}
