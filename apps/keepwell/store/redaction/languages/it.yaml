# Italian
password: password, parola d'ordine, parola d’ordine, chiave di accesso
login: credenziali
pin: codice pin, codice segreto, codice di verifica, codice di sicurezza, codice di accesso
code: codice, combinazione
locks: portone, cancello, allarme, cassaforte, lucchetto, carta, bancomat, ricevuto
other: ordine, pacco, spedizione, tracciamento, fattura, prenotazione, biglietto, tessera, iscrizione, pratica, polizza,
  utente, errore, sconto
number: di, della, dell', d', d’
payment: carta, pagare
units: cifre, caratteri, volte, giorni
links: è, e', sarà, sarebbe, sono, essere, diventa, resta
fillers: ora, adesso, ancora, sempre, attuale, nuova, temporanea, dovrebbe, per favore
openers: di, della, dello, dell', dell’, per, che
breaks: ma, perché, non, e
changes: cambiat*, cambia, cambio, impostat*, reimpostat*, modificat*
into: in, con, a
as: come
owners: la mia, la tua, la sua, la nostra, il mio, mia, il
asks: qual è, qual'è, quale è, quale password, inseri*, dimmi, dammi, dica, dirmi, darmi, conferm*, comunic*, serve
asks_about: come, perché, dove, quando
refusals: mai, non
offers: sì, certo, ecco, provato
speakers: utente, io
ordinary: >-
  *ata, *ato, *uta, *ita, *bile, *oria, corretta, giusta, valida, debole, forte, lunga, corta, sicura, facile, difficile,
  semplice, complessa, segreta, nuova, vecchia, stessa, vuota, persa, richiesta, temporanea, personale, questa, quella,
  quale, grazie, ciao, certo, aspetta, perché, nessuna, fatto
places: su, sul, nel, di, del, da, uno, mio
grammar: molto, troppo, più, poco, mi, lo, già, solo, stata, niente
from: da
