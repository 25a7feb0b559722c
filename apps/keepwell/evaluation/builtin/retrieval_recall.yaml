stage: retrieval_recall
labels: model-labelled
thresholds: {retrieval_recall: 0.85}
cases:
  - name: A job, asked loosely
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
      - {search: what do i do for a living, limit: 3, must: radiographer}

  - name: A pet, by its kind
    steps:
      - remember: *household
      - {search: whats my dogs name, limit: 3, must: Pilot}

  - name: Medication, by its class
    steps:
      - remember: *household
      - {search: am i on any meds, limit: 3, must: levothyroxine}

  - name: A query full of typos
    steps:
      - remember: *household
      - {search: wat am i alergic too, limit: 3, must: kiwi}

  - name: A need that is only implied
    steps:
      - remember: *household
      - {search: book me the fastest way to get to Barcelona, limit: 3, must: flying}

  - name: Two facts for one dinner
    steps:
      - remember: *household
      - {search: "planning a family dinner, any dietary stuff to watch for?", limit: 5, must: [kiwi, vegetarian]}

  - name: A clash in the diary
    steps:
      - remember: *household
      - {search: am I free wed night, limit: 3, must: bouldering}

  - name: A query in Spanish
    steps:
      - remember: *household
      - {search: "¿qué instrumento toca mi hija?", limit: 3, must: clarinet}

  - name: A film night's context has her dislike
    steps:
      - remember: *household
      - {context: pick a movie for tonight, must: horror}

  - name: A recipe's context has her allergy
    steps:
      - remember: *household
      - {context: give me a recipe for a tropical fruit salad, must: kiwi}

  - name: A release day, in other words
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
      - {search: can i ship to prod on friday, limit: 3, must: Tuesdays}

  - name: The reason for a decision
    steps:
      - remember: *codebase
      - {search: why arent we using mongo, limit: 3, must: transactions}

  - name: A convention for a task
    steps:
      - remember: *codebase
      - {search: add a price column to the invoices table, limit: 3, must: cents}

  - name: A pasted failure
    steps:
      - remember: *codebase
      - search: |-
          --- FAIL: TestLedgerRollover (0.31s)
              ledger_test.go:88: want 2 got 1
          FAIL
          exit status 1
        limit: 3
        must: flaky

  - name: Credentials, by another name
    steps:
      - remember: *codebase
      - {search: where do i get the stripe api credentials, limit: 3, must: Vault}

  - name: A list of owners
    steps:
      - remember: *codebase
      - {search: list the service owners, limit: 3, must: [Ifeoma, Bartek]}

  - name: Damage, in other words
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
      - {search: "has anything ever turned up damaged?", limit: 3, must: cracked}

  - name: Churn, in a support agent's words
    steps:
      - remember: *customer
      - {search: is this customer a churn risk, limit: 3, must: cancel}

  - name: A bare number
    steps:
      - remember: *customer
      - {search: 88213, limit: 3, must: walnut}

  - name: A question at the end of a ramble
    steps:
      - remember: *customer
      - search: hi sorry me again, hope ur well, the weather here is dreadful and the kids are off school, anyway i was doing my accounts and couldnt remember, did you lot ever give me money back for something?
        limit: 3
        must: refunded

  - name: An amount from a chat
    steps:
      - say: &chat
          - ugh long day. my landlord's putting the rent up to 1350 from april
          - assistant: That's a jump. Do you want to negotiate?
          - maybe later. can u suggest a quick dinner, i only have a microwave atm
          - assistant: Try a jacket potato with black beans and feta.
          - nice. also my sister Dalia is getting married in Crete and i have to give a speech
          - assistant: How do you feel about that?
          - terrified lol. i stutter when im nervous
          - assistant: Practising aloud helps. What do you do to unwind?
          - mostly crochet. and i rewatch Columbo way too much
          - oh and i finally passed my forklift exam, so the warehouse is bumping my pay
      - {search: how much will my flat cost per month, include: [memories, messages], limit: 3, must: 1350}

  - name: What the assistant suggested
    steps:
      - say: *chat
      - {search: what was that meal you recommended, include: [memories, messages], limit: 3, must: potato}

  - name: A hobby from a short answer
    steps:
      - say: *chat
      - {search: what are my hobbies, include: [memories, messages], limit: 3, must: crochet}

  - name: An event from a chat
    steps:
      - say: *chat
      - {search: where's the wedding, include: [memories, messages], limit: 3, must: Crete}

  - name: Two steps from a name
    steps:
      - remember:
          - Her flatmate is Signe.
          - Signe works at Nordlys Bakery.
          - Nordlys Bakery shuts on Mondays.
          - Her cousin works at a garage.
          - Works from home on Fridays.
          - Her flat has no balcony.
          - Her old boss was called Henrik.
      - {search: where does my flatmate work, limit: 3, must: Nordlys}

  - name: A word in Japanese
    steps:
      - remember: [毎週日曜日に弓道の稽古をしています。, 猫を二匹飼っています。, 辛い食べ物が苦手です。, Commutes by bicycle.]
      - {search: 弓道, limit: 1, must: 毎週日曜日}

  - name: What held at an earlier time
    steps:
      - {remember: Rents a studio in Ixelles., key: home, at: 2023-03-01}
      - {remember: Owns a house in Namur., key: home, at: 2025-03-01}
      - {search: where do they live, as_of: 2024-01-01, must: Ixelles}

  - name: A passage of a document
    steps:
      - upload: |-
          # Staff handbook

          ## Leave

          Everyone gets 27 days a year.

          ## Expenses

          Meals on trips are covered up to 38 euros a day.

          ## Equipment

          Laptops are replaced every third year.
      - {search: how much can i spend on food when travelling, include: [documents], limit: 1, must: 38 euros}
