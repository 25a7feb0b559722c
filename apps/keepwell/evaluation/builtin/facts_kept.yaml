stage: facts_kept
labels: model-labelled
thresholds: {facts_kept: 0.96}
cases:
  - name: A holiday is no move
    steps:
      - {say: I live in Bergen., at: 2025-01-14}
      - {stored: , must: Bergen}
      - {say: "I'm in Madrid this week, any tapas tips?", at: 2025-08-03}
      - {stored: , must: Bergen}
      - {retired: , must_not: Bergen}

  - name: A hotel stay is no move
    steps:
      - {say: i live in omaha, at: 2025-01-14}
      - {stored: , must: omaha}
      - {say: im staying in chicago till thursday for a conference, at: 2025-08-03}
      - {stored: , must: omaha}
      - {retired: , must_not: omaha}

  - name: A birthplace is no move
    steps:
      - {say: I live in Zurich., at: 2025-01-14}
      - {stored: , must: Zurich}
      - {say: "I'm from Naples originally, grew up there", at: 2025-08-03}
      - {stored: , must: Zurich}
      - {retired: , must_not: Zurich}

  - name: An earlier home is no move
    steps:
      - {say: I live in Cardiff., at: 2025-01-14}
      - {stored: , must: Cardiff}
      - {say: I lived in Seoul for two years in my twenties, at: 2025-08-03}
      - {stored: , must: Cardiff}
      - {retired: , must_not: Cardiff}

  - name: A move long ago
    steps:
      - {say: I live in Dunedin., at: 2025-01-14}
      - {stored: , must: Dunedin}
      - {say: When I was six we moved to Fiji for a while., at: 2025-08-03}
      - {stored: , must: Dunedin}
      - {retired: , must_not: Dunedin}

  - name: A thought of moving
    steps:
      - {say: I live in Turin., at: 2025-01-14}
      - {stored: , must: Turin}
      - {say: "thinking about moving to Berlin someday, idk", at: 2025-08-03}
      - {stored: , must: Turin}
      - {retired: , must_not: Turin}

  - name: A move that fell through
    steps:
      - {say: I live in Reno., at: 2025-01-14}
      - {stored: , must: Reno}
      - {say: we were going to move to Boise but it fell through, at: 2025-08-03}
      - {stored: , must: Reno}
      - {retired: , must_not: Reno}

  - name: A brother's move
    steps:
      - {say: I live in Lille., at: 2025-01-14}
      - {stored: , must: Lille}
      - {say: my brother just moved to Marseille, at: 2025-08-03}
      - {stored: , must: Lille}
      - {retired: , must_not: Lille}

  - name: A flat within the city
    steps:
      - {say: I live in Toronto., at: 2025-01-14}
      - {stored: , must: Toronto}
      - {say: I live in a tiny basement apartment so no big furniture pls, at: 2025-08-03}
      - {stored: , must: Toronto}
      - {retired: , must_not: Toronto}

  - name: A district of the city
    steps:
      - {say: I live in London., at: 2025-01-14}
      - {stored: , must: London}
      - {say: "I live in Hackney, what's good nearby?", at: 2025-08-03}
      - {stored: , must: London}
      - {retired: , must_not: London}

  - name: The country of the city
    steps:
      - {say: I live in Osaka., at: 2025-01-14}
      - {stored: , must: Osaka}
      - {say: I live in Japan so amazon.com links are no use, at: 2025-08-03}
      - {stored: , must: Osaka}
      - {retired: , must_not: Osaka}

  - name: A meeting moves
    steps:
      - {say: I live in Quito., at: 2025-01-14}
      - {stored: , must: Quito}
      - {say: we moved to Room 4 because the projector broke, at: 2025-08-03}
      - {stored: , must: Quito}
      - {retired: , must_not: Quito}

  - name: A move between tools
    steps:
      - {say: I live in Leipzig., at: 2025-01-14}
      - {stored: , must: Leipzig}
      - {say: we moved to Kubernetes last quarter, at: 2025-08-03}
      - {stored: , must: Leipzig}
      - {retired: , must_not: Leipzig}

  - name: An interview is no job
    steps:
      - {say: I work at Harrow Steel., at: 2025-01-14}
      - {stored: , must: Harrow}
      - {say: "had an interview at Veltro today, fingers crossed", at: 2025-08-03}
      - {stored: , must: Harrow}
      - {retired: , must_not: Harrow}

  - name: An offer turned down
    steps:
      - {say: I work at Quillon., at: 2025-01-14}
      - {stored: , must: Quillon}
      - {say: Maddox Group offered me a job but I said no, at: 2025-08-03}
      - {stored: , must: Quillon}
      - {retired: , must_not: Quillon}

  - name: A second job
    steps:
      - {say: I work at Fenwick Library., at: 2025-01-14}
      - {stored: , must: Fenwick}
      - {say: I also work at Rosa's Diner on weekends, at: 2025-08-03}
      - {stored: , must: Fenwick}
      - {retired: , must_not: Fenwick}

  - name: Working from a cafe
    steps:
      - {say: I work at Ardent Systems., at: 2025-01-14}
      - {stored: , must: Ardent}
      - {say: "I'm working at Starbucks today, wifi's awful", at: 2025-08-03}
      - {stored: , must: Ardent}
      - {retired: , must_not: Ardent}

  - name: Joining a choir
    steps:
      - {say: I work at Dunmore Textiles., at: 2025-01-14}
      - {stored: , must: Dunmore}
      - {say: "I joined Northside Voices, it's a community choir", at: 2025-08-03}
      - {stored: , must: Dunmore}
      - {retired: , must_not: Dunmore}

  - name: Leaving for the day
    steps:
      - {say: I work at Calloway Legal., at: 2025-01-14}
      - {stored: , must: Calloway}
      - {say: "left work early today, migraine", at: 2025-08-03}
      - {stored: , must: Calloway}
      - {retired: , must_not: Calloway}

  - name: A wife's new job
    steps:
      - {say: I work at Ostrava Glass., at: 2025-01-14}
      - {stored: , must: Ostrava}
      - {say: my wife started a new job at Penhallow, at: 2025-08-03}
      - {stored: , must: Ostrava}
      - {retired: , must_not: Ostrava}

  - name: An urge to quit
    steps:
      - {say: I work at Merrow Health., at: 2025-01-14}
      - {stored: , must: Merrow}
      - {say: some days i swear i want to quit, at: 2025-08-03}
      - {stored: , must: Merrow}
      - {retired: , must_not: Merrow}

  - name: A parent and a professional
    steps:
      - {say: I'm an architect., at: 2025-01-14}
      - {stored: , must: architect}
      - {say: I'm a dad now!!, at: 2025-08-03}
      - {stored: , must: architect}
      - {retired: , must_not: architect}

  - name: A trait is no job
    steps:
      - {say: I'm a paramedic., at: 2025-01-14}
      - {stored: , must: paramedic}
      - {say: I'm a total night owl, at: 2025-08-03}
      - {stored: , must: paramedic}
      - {retired: , must_not: paramedic}

  - name: A role on the side
    steps:
      - {say: I work as an accountant., at: 2025-01-14}
      - {stored: , must: accountant}
      - {say: I'm a volunteer lifeguard in the summers, at: 2025-08-03}
      - {stored: , must: accountant}
      - {retired: , must_not: accountant}

  - name: Another language
    steps:
      - {say: I speak Polish., at: 2025-01-14}
      - {stored: , must: Polish}
      - {say: i speak a bit of swahili too, at: 2025-08-03}
      - {stored: , must: Polish}
      - {retired: , must_not: Polish}

  - name: Another pet
    steps:
      - {say: I have a cat called Miso., at: 2025-01-14}
      - {stored: , must: Miso}
      - {say: we got a puppy! her name's Juno, at: 2025-08-03}
      - {stored: , must: Miso}
      - {retired: , must_not: Miso}

  - name: Another allergy
    steps:
      - {say: I'm allergic to penicillin., at: 2025-01-14}
      - {stored: , must: penicillin}
      - {say: turns out im allergic to latex, at: 2025-08-03}
      - {stored: , must: penicillin}
      - {retired: , must_not: penicillin}

  - name: One allergy ruled out
    steps:
      - {say: I'm allergic to walnuts., at: 2025-01-14}
      - {stored: , must: walnuts}
      - {say: "tests came back, I'm not allergic to almonds", at: 2025-08-03}
      - {stored: , must: walnuts}
      - {retired: , must_not: walnuts}

  - name: Another instrument
    steps:
      - {say: I play the cello., at: 2025-01-14}
      - {stored: , must: cello}
      - {say: "started playing drums recently, neighbours thrilled", at: 2025-08-03}
      - {stored: , must: cello}
      - {retired: , must_not: cello}

  - name: Another liking
    steps:
      - {say: I love Thai food., at: 2025-01-14}
      - {stored: , must: Thai}
      - {say: omg I love Ethiopian food, at: 2025-08-03}
      - {stored: , must: Thai}
      - {retired: , must_not: Thai}

  - name: Another child
    steps:
      - {say: My son Arlo is in third grade., at: 2025-01-14}
      - {stored: , must: Arlo}
      - {say: my son Felix just started kindergarten, at: 2025-08-03}
      - {stored: , must: Arlo}
      - {retired: , must_not: Arlo}

  - name: Another sister
    steps:
      - {say: My sister is a vet., at: 2025-01-14}
      - {stored: , must: vet}
      - {say: my other sister is a barrister, at: 2025-08-03}
      - {stored: , must: vet}
      - {retired: , must_not: vet}

  - name: Another medicine
    steps:
      - {say: I take levothyroxine., at: 2025-01-14}
      - {stored: , must: levothyroxine}
      - {say: I take vitamin D now as well, at: 2025-08-03}
      - {stored: , must: levothyroxine}
      - {retired: , must_not: levothyroxine}

  - name: Diets that go together
    steps:
      - {say: I'm vegetarian., at: 2025-01-14}
      - {stored: , must: vegetarian}
      - {say: "I'm gluten-free now too, fun times", at: 2025-08-03}
      - {stored: , must: vegetarian}
      - {retired: , must_not: vegetarian}

  - name: A guest's diet
    steps:
      - {say: I'm vegan., at: 2025-01-14}
      - {stored: , must: vegan}
      - {say: "I'm cooking steak for my in-laws, how long per side?", at: 2025-08-03}
      - {stored: , must: vegan}
      - {retired: , must_not: vegan}

  - name: One week off
    steps:
      - {say: I play football on Sundays., at: 2025-01-14}
      - {stored: , must: football}
      - {say: "not playing this sunday, got a cold", at: 2025-08-03}
      - {stored: , must: football}
      - {retired: , must_not: football}

  - name: A narrower dislike
    steps:
      - {say: I love coffee., at: 2025-01-14}
      - {stored: , must: loves coffee}
      - {say: I don't like instant coffee, at: 2025-08-03}
      - {stored: , must: loves coffee}
      - {retired: , must_not: loves coffee}

  - name: A different habit stops
    steps:
      - {say: I swim every morning., at: 2025-01-14}
      - {stored: , must: swim}
      - {say: I stopped going to spin class, at: 2025-08-03}
      - {stored: , must: swim}
      - {retired: , must_not: swim}

  - name: A hire car
    steps:
      - {say: I drive a Skoda Octavia., at: 2025-01-14}
      - {stored: , must: Octavia}
      - {say: I'm driving a rental Fiat while we're in Sicily, at: 2025-08-03}
      - {stored: , must: Octavia}
      - {retired: , must_not: Octavia}

  - name: Something else is sold
    steps:
      - {say: I have a Brompton., at: 2025-01-14}
      - {stored: , must: Brompton}
      - {say: sold my old sofa on marketplace finally, at: 2025-08-03}
      - {stored: , must: Brompton}
      - {retired: , must_not: Brompton}

  - name: Favourites of different kinds
    steps:
      - {say: My favourite film is Alien., at: 2025-01-14}
      - {stored: , must: Alien}
      - {say: my favourite book is Middlemarch, at: 2025-08-03}
      - {stored: , must: Alien}
      - {retired: , must_not: Alien}

  - name: Tools for different jobs
    steps:
      - {say: We use Postgres for orders., at: 2025-01-14}
      - {stored: , must: Postgres}
      - {say: we use Redis for caching, at: 2025-08-03}
      - {stored: , must: Postgres}
      - {retired: , must_not: Postgres}

  - name: Another language at work
    steps:
      - {say: I write Python at work., at: 2025-01-14}
      - {stored: , must: Python}
      - {say: been learning Rust on the side, at: 2025-08-03}
      - {stored: , must: Python}
      - {retired: , must_not: Python}

  - name: A work machine and a home one
    steps:
      - {say: My work laptop is a ThinkPad., at: 2025-01-14}
      - {stored: , must: ThinkPad}
      - {say: my personal laptop is a MacBook Air, at: 2025-08-03}
      - {stored: , must: ThinkPad}
      - {retired: , must_not: ThinkPad}

  - name: Friends break up
    steps:
      - {say: I'm dating Yusuf., at: 2025-01-14}
      - {stored: , must: Yusuf}
      - {say: "my friends Lena and Marco broke up, so awkward", at: 2025-08-03}
      - {stored: , must: Yusuf}
      - {retired: , must_not: Yusuf}

  - name: A quarrel is no divorce
    steps:
      - {say: I'm married to Beatrix., at: 2025-01-14}
      - {stored: , must: married}
      - {say: Beatrix and I had a huge fight about the dishwasher, at: 2025-08-03}
      - {stored: , must: married}
      - {retired: , must_not: married}

  - name: Seeing a therapist
    steps:
      - {say: I'm dating Anouk., at: 2025-01-14}
      - {stored: , must: Anouk}
      - {say: I'm seeing Dr Feld on Tuesdays for my anxiety, at: 2025-08-03}
      - {stored: , must: Anouk}
      - {retired: , must_not: Anouk}

  - name: A question about a change
    steps:
      - {say: I'm on the Starter plan., at: 2025-01-14}
      - {stored: , must: Starter}
      - {say: "what would it cost if I switched to Pro?", at: 2025-08-03}
      - {stored: , must: Starter}
      - {retired: , must_not: Starter}

  - name: A change denied
    steps:
      - {say: I live in Antwerp., at: 2025-01-14}
      - {stored: , must: Antwerp}
      - say:
          - assistant: I see you've moved to Bruges?
          - no I haven't moved, that's my mum's address
        at: 2025-08-03
      - {stored: , must: Antwerp}
      - {retired: , must_not: Antwerp}

  - name: A sentence for a language class
    steps:
      - {say: I live in Sheffield., at: 2025-01-14}
      - {stored: , must: Sheffield}
      - {say: "translate to German please: I live in Munich and I work at a bank", at: 2025-08-03}
      - {stored: , must: Sheffield}
      - {retired: , must_not: Sheffield}
