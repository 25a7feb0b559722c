# English. vocabulary.py says what each list is for.
password: password, passwords, pasword, passwrd, passward, pass word, passcode, pass code, wifi key, wi-fi key, network key
passphrase: passphrase, pass phrase, seed phrase, recovery phrase, secret phrase, seed words, recovery words, mnemonic phrase
login: credentials, creds, login, logins, log in, logged in, logging in, sign in, signed in, login details
pin: pin, pin code, pin-code, pincode, pin number, mpin, puk, puk code, otp, totp, cvv, cvv2, cvc, cvc2, security code,
  verification code, authentication code, auth code, 2fa code, mfa code, one-time code, one time code, access code,
  backup code, backup codes, recovery code, recovery codes, secret code, login code, sms code, keycode
code: code, combination, combo
locks: door, gate, alarm, safe, lock, lockbox, padlock, keypad, garage, entry, unlock, locker, building, sms, text, texted,
  sent, emailed, authenticator, verify, verification, digit, 2fa, login, log in, sign in, card, debit, bank, banking, atm,
  upi, sim, phone, voicemail, app, account, user, username, email address, wallet, new pin
address: address, street, road, rd, lane, avenue, sector, flat, apartment, village, town, city, district, dist, taluk, state,
  area, locality, landmark, post, postal, zip, deliver*, ship*, courier, servic*, live, lives, moved, pincode, nagar, marg,
  colony, layout, india, delhi, mumbai, bengaluru, bangalore, chennai, kolkata, hyderabad, pune, ahmedabad, jaipur, lucknow,
  noida, gurgaon, gurugram, pradesh, maharashtra, karnataka, kerala, tamil nadu, telangana, gujarat, rajasthan, punjab,
  haryana, bengal, bihar, odisha, assam, goa
other: order, parcel, package, tracking, shipment, consignment, waybill, awb, delivery, invoice, receipt, reservation,
  booking, ticket, case, claim, policy, contract, serial, reference, ref, transaction, confirmation, member, membership,
  loyalty, rewards, frequent flyer, library, student, employee, customer, patient, insurance, licence, license, meter,
  isbn, ean, upc, sku, imei, iccid, barcode, timestamp, seed, id, username, user name, error, status, promo, discount,
  coupon, zip, postal, product, part, model, version, device, browser, manager, flight, dhl, fedex, usps, handle,
  nickname
number: number, numbers, no, no., nr, nr., num, id, code, card, tracking, reference
payment: card, cards, credit, debit, visa, mastercard, amex, pay, paid, payment, charge, bill
units: digit*, char*, letters, words, bits, bytes, times, attempts, tries, iterations, rounds, seconds, minutes, hours, days,
  months, years, lines, dollars, euros, rupees, users, long
links: is, was, are, were, be, been, becomes, became, remains, reads, equals, 's, ’s, its
fillers: will, would, should, might, may, must, could, shall, has, have, had, 'll, ’ll, going to, gonna, used to, now,
  still, just, actually, always, currently, simply, probably, definitely, maybe, also, literally, either, again, here,
  today, btw, please, then, it, i think, i believe, something like, like, as follows
openers: for, to, on, of, at, in, from, by, with, that, which, i, you, we, they, he, she, it, used
breaks: and, but, because, so, since, if, when, while, although, though, or, not, n't, n’t, never
changes: chang*, set, sets, setting, reset*, updat*, switch*, rotated
into: to, from, as
as: as, for
owners: my, our, your, his, her, their, the
asks: what is, what's, what’s, whats, what was, what are, what were, what would, what will, what should, what password,
  which password, what pin, which pin, what code, enter, re-enter, type, retype, input, provide, give, tell, send, share,
  paste, confirm, read, repeat, supply, state, choose, pick, create, set, need, have, get, know, remember, ask for,
  let me know, verify
asks_about: how, why, where, when
refusals: never, not, don't, don’t, won't, won’t, didn't, didn’t, no need
offers: try, tried, use, used, using, typed, entered, with, make it, go, and, or, sure, ok, okay, yes, yeah, yep, oh, um
speakers: user, customer, client, caller, human, me, guest, visitor
ordinary: >-
  *ed, *ing, *ble, *ly, *ous, *ful, *less, *ive, *ent, *ant, *ic, *al, *ary, *ory, *ate, *ure, *est, *ten, *ken, *len,
  *own, *where, *proof, *tion, *sion, *one, *body, *ever, *self, weak, strong, short, long, wrong, right, good, fine, okay,
  safe, unsafe, easy, hard, simple, complex, unique, random, blank, lost, correct, incorrect, valid, invalid, same, mine,
  yours, ours, theirs, this, that, these, those, what, which, when, here, there, below, above, back, ready, reset, stale,
  stuck, dead, solid, great, poor, dumb, stupid, lame, crap, junk, trash, garbage, rubbish, toast, gibberish, nonsense,
  tricky, lengthy, funny, weird, common, similar, familiar, unclear, clear, plain, plaintext, better, worse, longer,
  shorter, stronger, weaker, safer, older, newer, easier, harder, enough, again, default, login, work, works, continue,
  proceed, access, enter, confirm, sign, share, them, unlock, connect, match, secret, hidden, lowercase, uppercase,
  useless, messy, huge, tiny, next, last, first, soon, later, today, tomorrow, yesterday, never, always, once, twice,
  perfect, nope, yeah, sure, sorry, thanks, thank, cheers, hello, help, wait, stop, cancel, skip, forgot, dunno, unsure,
  maybe, perhaps, please, really, hmmm, oops, cool, nice, alright, goodbye, problem, issue, trouble, neither, both,
  chosen, given, kept, sent, held, built, left, read, made, found, seen, drawn, thrown, split, void, absent, success,
  slow, fake, crazy, silly, nuts, tough, rough, ugly, messed up, bogus, faulty, buggy, flaky, risky, fresh, null, gone,
  done, over, down, public, secure, obscure, obsolete, awesome, terse, tedious, super, brand-new, due
places: on, in, at, for, to, from, of, by, under, into, via, after, before, since, per, about, a, an, this, see, user,
  account, server, host, called, named, hashed with, encrypted with, stored with, hashed using, runs, running
grammar: me, him, us, them, they, all, any, some, no, too, very, way, quite, pretty, rather, really, much, more, most,
  less, than, only, even, every, each, both, over, out, up, down, off, away, without, between, what, who, why, how,
  where, do, does, did, can, cannot, get, got, let, know, need, want, think, remember, forgot, sorry, please, thanks,
  something, nothing, anything, everything, kind, sort, kinda, bit, ever, never, already, yet, anymore, almost, right
  now, one, two, three, eight, ten, twelve, characters, letters, digits, numbers, long, plus, last, next, same
from: from
