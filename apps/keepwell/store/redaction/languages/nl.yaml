# Dutch
password: "*wachtwoord, *wachtwoorden, paswoord, wifi-code, wificode"
passphrase: wachtzin, herstelzin
login: inloggegevens
pin: verificatiecode, beveiligingscode, toegangscode, bevestigingscode, deurcode, alarmcode, inlogcode
locks: "*deur, poort, kluis, slot, pas, bankpas, pinpas, telefoon, gestuurd, mijn"
other: ordernummer, pakket*, zending*, factuur*, boeking*, lidmaatschap*, lidnummer, klant*, polis*, serienummer,
  gebruiker*, fout*, korting*
payment: kaart, creditcard, kaartnummer, betaal*, betalen
units: cijfers, tekens, keer, dagen
links: wordt, luidt, zijn, blijft
fillers: nu, nog, steeds, gewoon, trouwens, zal, moet, weer, heb, ik, graag, alstublieft
openers: van, voor, op, bij, dat
breaks: maar, omdat, want, niet, en
changes: "*wijzig*, verander*, *gezet, ingesteld, aangepast"
into: naar, in, op
owners: mijn, m'n, je, jouw, uw, ons, het
asks: wat is, wat was, wat wordt, welk wachtwoord, voer, geef, vul, typ, stuur, noem, bevestig
asks_after: invoeren, gevengeven, invullen, sturen, nodig
asks_about: hoe, waarom, waar, wanneer
refusals: nooit, niet
offers: met, natuurlijk
speakers: klant, gebruiker, ik
ordinary: >-
  *lijk, *ig, *isch, *baar, *eerd, verlopen, vergeten, verloren, verkeerd, veranderd, gewijzigd, gehackt, gelekt, gestolen,
  opgeslagen, vereist, verplicht, fout, *juist, *correct, goed, slecht, zwak, sterk, kort, lang, leeg, kwijt, simpel,
  *bekend, hetzelfde, nieuw, hier, bedankt, dank, hallo, waarom, wacht, geen, prima, klaar
places: op, van, voor, sinds, een
grammar: te, erg, heel, veel, al, meer, ook, niet, weet, helaas, echt
from: van
