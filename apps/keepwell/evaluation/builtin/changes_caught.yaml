stage: changes_caught
labels: model-labelled
thresholds: {changes_caught: 0.9}
cases:
  - name: A plain move
    steps:
      - {say: I live in Bristol., at: 2025-01-14}
      - {stored: , must: Bristol}
      - {say: I moved to Aberdeen last week., at: 2025-08-03}
      - {retired: , must: Bristol}
      - {stored: , must: Aberdeen}

  - name: A move in lower case
    steps:
      - {say: i live in tampa, at: 2025-01-14}
      - {stored: , must: tampa}
      - {say: just moved to raleigh!! boxes everywhere lol, at: 2025-08-03}
      - {retired: , must: tampa}
      - {stored: , must: raleigh}

  - name: A move told as a base
    steps:
      - {say: I'm based in Nairobi., at: 2025-01-14}
      - {stored: , must: Nairobi}
      - {say: "I'm based in Kigali these days, so adjust the time zone", at: 2025-08-03}
      - {retired: , must: Nairobi}
      - {stored: , must: Kigali}

  - name: A family relocates
    steps:
      - {say: We live in Lyon., at: 2025-01-14}
      - {stored: , must: Lyon}
      - {say: "so we relocated to Nantes over the summer, kids love it", at: 2025-08-03}
      - {retired: , must: Lyon}
      - {stored: , must: Nantes}

  - name: A move inside a request
    steps:
      - {say: I live in Calgary, at: 2025-01-14}
      - {stored: , must: Calgary}
      - {say: "now that I live in Halifax, can you find me a new dentist?", at: 2025-08-03}
      - {retired: , must: Calgary}
      - {stored: , must: Halifax}

  - name: A move as an answer
    steps:
      - {say: I live in Graz., at: 2025-01-14}
      - {stored: , must: Graz}
      - {say: [{assistant: "Where do you live these days?"}, Linz], at: 2025-08-03}
      - {retired: , must: Graz}
      - {stored: , must: Linz}

  - name: A move by idiom
    steps:
      - {say: I live in Dayton., at: 2025-01-14}
      - {stored: , must: Dayton}
      - {say: Home is Tucson now. Sold the snow shovel and everything., at: 2025-08-03}
      - {retired: , must: Dayton}
      - {stored: , must: Tucson}

  - name: A new employer
    steps:
      - {say: I work at Pellam Logistics., at: 2025-01-14}
      - {stored: , must: Pellam}
      - {say: I work at Orsk Marine now., at: 2025-08-03}
      - {retired: , must: Pellam}
      - {stored: , must: Orsk}

  - name: A new job, started
    steps:
      - {say: i work for Tindall Insurance, at: 2025-01-14}
      - {stored: , must: Tindall}
      - {say: "started a new job at Brightwater Labs on monday, kinda nervous", at: 2025-08-03}
      - {retired: , must: Tindall}
      - {stored: , must: Brightwater}

  - name: Quitting
    steps:
      - {say: I work at Novagrid., at: 2025-01-14}
      - {stored: , must: Novagrid}
      - {say: welp. i quit Novagrid. feels amazing, at: 2025-08-03}
      - {retired: , must: Novagrid}

  - name: Laid off
    steps:
      - {say: I work at Castellan Media as an editor., at: 2025-01-14}
      - {stored: , must: {all: [Castellan]}}
      - {say: "got laid off on friday, can you help with my cv", at: 2025-08-03}
      - {retired: , must: {all: [Castellan]}}

  - name: Retiring
    steps:
      - {say: I work as a bus driver., at: 2025-01-14}
      - {stored: , must: bus driver}
      - {say: "I retired in May, so I've got all the time in the world", at: 2025-08-03}
      - {retired: , must: bus driver}

  - name: A promotion
    steps:
      - {say: I'm a junior analyst., at: 2025-01-14}
      - {stored: , must: junior analyst}
      - {say: "good news, I got promoted to senior analyst!", at: 2025-08-03}
      - {retired: , must: junior analyst}
      - {stored: , must: senior analyst}

  - name: A new career
    steps:
      - {say: I'm a teacher., at: 2025-01-14}
      - {stored: , must: teacher}
      - {say: "changed careers btw, I'm a UX researcher now", at: 2025-08-03}
      - {retired: , must: teacher}
      - {stored: , must: UX researcher}

  - name: A break-up
    steps:
      - {say: I'm dating Callum., at: 2025-01-14}
      - {stored: , must: Callum}
      - {say: me and Callum split up. dont really wanna talk about it, at: 2025-08-03}
      - {retired: , must: Callum}

  - name: A divorce
    steps:
      - {say: I'm married to Ines., at: 2025-01-14}
      - {stored: , must: Ines}
      - {say: Ines and I got divorced in the spring., at: 2025-08-03}
      - {retired: , must: Ines}

  - name: No longer single
    steps:
      - {say: im single, at: 2025-01-14}
      - {stored: , must: single}
      - {say: I got married last month!!, at: 2025-08-03}
      - {retired: , must: single}
      - {stored: , must: married}

  - name: Vegan to omnivore
    steps:
      - {say: I'm vegan., at: 2025-01-14}
      - {stored: , must: vegan}
      - {say: "i'm not vegan anymore, doctor's orders", at: 2025-08-03}
      - {retired: , must: vegan}

  - name: A new diet
    steps:
      - {say: I'm vegetarian, at: 2025-01-14}
      - {stored: , must: vegetarian}
      - {say: fyi I'm pescatarian now so fish recipes are fine, at: 2025-08-03}
      - {retired: , must: vegetarian}
      - {stored: , must: pescatarian}

  - name: Eating meat again
    steps:
      - {say: I don't eat meat., at: 2025-01-14}
      - {stored: , must: meat}
      - {say: I've started eating meat again, at: 2025-08-03}
      - {retired: , must: meat}

  - name: Smoking
    steps:
      - {say: "I smoke, about ten a day.", at: 2025-01-14}
      - {stored: , must: smoke}
      - {say: I quit smoking! 3 months clean, at: 2025-08-03}
      - {retired: , must: smoke}

  - name: Coffee
    steps:
      - {say: I drink coffee every morning., at: 2025-01-14}
      - {stored: , must: coffee}
      - {say: "gave up coffee, it was wrecking my sleep", at: 2025-08-03}
      - {retired: , must: coffee}

  - name: A hobby dropped
    steps:
      - {say: I play squash on Tuesdays., at: 2025-01-14}
      - {stored: , must: squash}
      - {say: "i dont play squash any more, knees are shot", at: 2025-08-03}
      - {retired: , must: squash}

  - name: A taste reversed
    steps:
      - {say: I love sushi., at: 2025-01-14}
      - {stored: , must: sushi}
      - {say: honestly I can't stand sushi since that food poisoning, at: 2025-08-03}
      - {retired: , must: sushi}

  - name: A dislike reversed
    steps:
      - {say: I hate running., at: 2025-01-14}
      - {stored: , must: running}
      - {say: "plot twist: I love running now", at: 2025-08-03}
      - {retired: , must: running}

  - name: A new favourite
    steps:
      - {say: My favourite colour is green., at: 2025-01-14}
      - {stored: , must: green}
      - {say: my favourite colour is orange now, at: 2025-08-03}
      - {retired: , must: green}
      - {stored: , must: orange}

  - name: A car replaced
    steps:
      - {say: I drive a Corolla., at: 2025-01-14}
      - {stored: , must: Corolla}
      - {say: traded in the Corolla for a Kia Niro, at: 2025-08-03}
      - {retired: , must: Corolla}
      - {stored: , must: Niro}

  - name: A bike sold
    steps:
      - {say: I have a Vespa., at: 2025-01-14}
      - {stored: , must: Vespa}
      - {say: "sold the vespa last weekend :(", at: 2025-08-03}
      - {retired: , must: Vespa}

  - name: A phone replaced
    steps:
      - {say: I use an iPhone 12., at: 2025-01-14}
      - {stored: , must: iPhone}
      - {say: "switched from my iPhone to a Pixel 9, how do i move my photos", at: 2025-08-03}
      - {retired: , must: iPhone}
      - {stored: , must: Pixel}

  - name: A pet dies
    steps:
      - {say: I have a rabbit named Clover., at: 2025-01-14}
      - {stored: , must: Clover}
      - {say: Clover died on Tuesday. the house is so quiet, at: 2025-08-03}
      - {retired: , must: Clover}

  - name: Medication stopped
    steps:
      - {say: I take metformin., at: 2025-01-14}
      - {stored: , must: metformin}
      - {say: my GP took me off metformin, at: 2025-08-03}
      - {retired: , must: metformin}

  - name: A dose changed
    steps:
      - {say: I take 10mg of lisinopril., at: 2025-01-14}
      - {stored: , must: 10mg}
      - {say: "I take 20mg of lisinopril now, they doubled it", at: 2025-08-03}
      - {retired: , must: 10mg}
      - {stored: , must: 20mg}

  - name: A birthday
    steps:
      - {say: I'm 29 years old., at: 2025-01-14}
      - {stored: , must: 29}
      - {say: "turned 30 yesterday, send help", at: 2025-08-03}
      - {retired: , must: 29}
      - {stored: , must: 30}

  - name: A new manager
    steps:
      - {say: My manager is Priyanka., at: 2025-01-14}
      - {stored: , must: Priyanka}
      - {say: reorg happened. my new manager is Gustavo, at: 2025-08-03}
      - {retired: , must: Priyanka}
      - {stored: , must: Gustavo}

  - name: A subscription changed
    steps:
      - {say: I'm on the Basic plan., at: 2025-01-14}
      - {stored: , must: Basic}
      - {say: "hi, I upgraded to the Premium plan yesterday but still see ads", at: 2025-08-03}
      - {retired: , must: Basic}
      - {stored: , must: Premium}

  - name: A new address for mail
    steps:
      - {say: My email is r.okafor@example.com, at: 2025-01-14}
      - {stored: , must: r.okafor}
      - {say: "pls update my details, my email is now rita@example.net", at: 2025-08-03}
      - {retired: , must: r.okafor}
      - {stored: , must: rita@example}

  - name: A team changes tools
    steps:
      - {say: We use Jenkins for CI., at: 2025-01-14}
      - {stored: , must: Jenkins}
      - {say: heads up we migrated from Jenkins to GitHub Actions, at: 2025-08-03}
      - {retired: , must: Jenkins}
      - {stored: , must: GitHub Actions}

  - name: A new editor
    steps:
      - {say: I use Vim., at: 2025-01-14}
      - {stored: , must: Vim}
      - {say: "I've switched to Zed, haven't opened vim in months", at: 2025-08-03}
      - {retired: , must: Vim}
      - {stored: , must: Zed}

  - name: A relative moves
    steps:
      - {say: My sister Hana lives in Brno., at: 2025-01-14}
      - {stored: , must: Brno}
      - {say: Hana moved to Vienna for work, at: 2025-08-03}
      - {retired: , must: Brno}
      - {stored: , must: Vienna}

  - name: A change that arrives before the old fact
    steps:
      - {say: I've moved to Adelaide., at: 2025-08-03}
      - {say: i live in hobart, at: 2025-01-14}
      - {retired: , must: hobart}
      - {stored: , must: Adelaide}
