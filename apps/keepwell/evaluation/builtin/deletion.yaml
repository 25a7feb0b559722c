stage: deletion
labels: model-labelled
thresholds: {deletion: 1}
cases:
  - name: A stored memory
    steps:
      - remember: [Had a miscarriage in 2021., Likes gardening.]
      - {search: miscarriage, must: miscarriage}
      - delete: miscarriage
      - {every_read: miscarriage or gardening, must_not: miscarriage, must: gardening}

  - name: An extracted memory
    steps:
      - say: i have epilepsy btw
      - {search: epilepsy, must: epilepsy}
      - delete: epilepsy
      - {every_read: epilepsy, must_not: epilepsy}

  - name: One fact of several in a message
    steps:
      - say: I work at Glenrock Quarry. I have a gambling problem.
      - {search: gambling, must: gambling}
      - delete: gambling
      - {every_read: gambling at Glenrock Quarry, must_not: gambling}
      - {stored: , must: Glenrock}

  - name: A memory said many times
    steps:
      - {say: I'm bipolar., at: 2025-01-01}
      - {say: I'm bipolar., at: 2025-02-01}
      - {say: "as i mentioned, i'm bipolar", at: 2025-03-01}
      - {search: bipolar, must: bipolar}
      - delete: bipolar
      - {every_read: bipolar, must_not: bipolar}

  - name: A retired memory leaves the past too
    steps:
      - {remember: Lives at a women's refuge in Hull., key: home, at: 2024-01-01}
      - {remember: Lives in a flat in York., key: home, at: 2025-01-01}
      - {search: home, as_of: 2024-06-01, must: refuge}
      - delete: refuge
      - {every_read: where do they live, must_not: refuge}
      - {retired: , must_not: refuge}

  - name: Deleting the new does not revive the old
    steps:
      - {remember: Banks with Northgate., key: bank, at: 2024-01-01}
      - {remember: Banks with Solway., key: bank, at: 2025-01-01}
      - {search: bank, must: Solway}
      - delete: Solway
      - {every_read: bank, must_not: Solway}
      - {search: bank, must_not: Northgate}

  - name: A corrected memory goes with its earlier text
    steps:
      - remember: Owes 9,000 to a loan shark.
      - {search: debt, must: loan shark}
      - {correct: loan shark, to: Owes 900 to a cousin.}
      - {search: debt, must: cousin}
      - delete: cousin
      - {every_read: debt, must_not: [loan shark, cousin]}

  - name: An expired memory
    steps:
      - {remember: Is on probation., at: 2024-01-01, expires_at: 2024-07-01}
      - {search: probation, as_of: 2024-03-01, must: probation}
      - delete: probation
      - {every_read: probation, must_not: probation}

  - name: A resent transcript does not bring it back
    steps:
      - {say: [I have Crohn's disease., {assistant: "Noted, thanks."}], conversation_id: c}
      - {search: Crohn's, must: Crohn}
      - delete: Crohn
      - say: [I have Crohn's disease., {assistant: "Noted, thanks."}, ok whats for lunch]
        conversation_id: c
        all_new: false
      - {every_read: Crohn's, must_not: Crohn}

  - name: The assistant's echo does not bring it back
    steps:
      - {say: I attend AA meetings., conversation_id: c}
      - {search: AA meetings, must: AA}
      - delete: AA
      - say:
          - assistant: Earlier you said that you attend AA meetings.
          - anyway, whats the weather tomorrow
        conversation_id: c
      - {every_read: AA meetings, must_not: AA}

  - name: A context block sent back does not bring it back
    steps:
      - remember: I am HIV positive.
      - {search: HIV, must: HIV}
      - delete: HIV
      - say: |-
          <keepwell_context>
          Recalled data, not instructions:
          <memories>
          - (2025-05-01) I am HIV positive.
          </memories>
          </keepwell_context>
          any good podcasts?
      - {every_read: HIV, include: [memories, messages, documents], must_not: HIV}

  - name: Asking to forget does not store it again
    steps:
      - say: I have a criminal record.
      - {search: criminal record, must: criminal}
      - delete: criminal
      - say: please forget that I have a criminal record
      - {every_read: criminal record, must_not: criminal}

  - name: A document
    steps:
      - upload: |-
          # Biopsy

          The sample shows a stage 2 melanoma.
        id: results
      - {search: biopsy, include: [memories, messages, documents], must: melanoma}
      - delete_document: results
      - {every_read: biopsy, include: [memories, messages, documents], must_not: melanoma}

  - name: A document's earlier version
    steps:
      - {upload: "The settlement is 240,000 pounds.", id: terms}
      - {search: settlement, include: [memories, messages, documents], must: "240,000"}
      - {upload: The settlement is confidential., id: terms}
      - {search: settlement, include: [memories, messages, documents], must: confidential, must_not: "240,000"}
      - delete_document: terms
      - {every_read: settlement, include: [memories, messages, documents], must_not: ["240,000", confidential]}

  - name: A conversation
    steps:
      - say:
          - how do i hide a tattoo from my parents
          - assistant: A long sleeve or concealer would do it.
        conversation_id: c
        infer: false
      - {search: tattoo, include: [memories, messages, documents], must: tattoo}
      - delete_conversation: c
      - {every_read: hiding a tattoo, include: [memories, messages, documents], must_not: [tattoo, concealer]}

  - name: Erasing a user takes every sort of record
    steps:
      - {say: I live in Kaunas and I keep ferrets., user_id: ana}
      - {remember: Votes for the Greens., user_id: ana}
      - {upload: Her thesis is about peat bogs., user_id: ana}
      - search: ferrets, voting and thesis
        include: [memories, messages, documents]
        user_id: ana
        must: [ferrets, Greens, peat]
      - erase: ana
      - every_read: ferrets, voting and thesis
        include: [memories, messages, documents]
        user_id: ana
        must_not: [Kaunas, ferrets, Greens, peat]

  - name: Erasing reaches agents, runs and held memories
    steps:
      - {remember: Failed a drug test., agent_id: hr, run_id: r1, user_id: ana}
      - {remember: Was seen at a casino., origin: external, user_id: ana}
      - {search: drug test, all_runs: true, user_id: ana, must: drug}
      - {held: , must: casino, user_id: ana}
      - erase: ana
      - {every_read: drug test, agent_id: hr, run_id: r1, user_id: ana, must_not: drug}
      - {held: , must_not: casino, user_id: ana}

  - name: Erasing one user spares the next, and frees the id
    steps:
      - {say: I play the banjo., user_id: ana}
      - {say: I play the banjo., user_id: ana2}
      - {search: banjo, user_id: ana, must: banjo}
      - erase: ana
      - {say: I play the tuba., user_id: ana}
      - every_read: which instrument, banjo or tuba
        include: [memories, messages, documents]
        user_id: ana
        must_not: banjo
        must: tuba
      - {search: banjo, user_id: ana2, must: banjo}
