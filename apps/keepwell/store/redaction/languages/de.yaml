# German
password: "*passwort, *kennwort, *passwörter, wlan-schlüssel, netzwerkschlüssel"
login: zugangsdaten, anmeldedaten
pin: geheimzahl, geheimnummer, pin-nummer, bestätigungscode, sicherheitscode, verifizierungscode, zugangscode, türcode,
  einmalcode, sms-code, prüfnummer
locks: "*tür, tor, alarmanlage, tresor, *schloss, *karte, handy, konto, geschickt"
other: bestell*, auftrag*, paket*, sendung*, rechnung*, buchung*, mitglied*, kunden*, serien*, vertrag*, versicher*,
  zähler*, vorgang*, ticketnummer, benutzer*, fehler*, gutschein*
number: nummer
payment: karte, kreditkarte, kartennummer, kreditkartennummer, bezahl*, zahl*
units: zeichen, stellen, ziffern, mal, tage
links: ist, war, lautet, lautete, heißt, heisst, wird, sind, lauten, wäre, bleibt
fillers: jetzt, nun, ab, sofort, immer, noch, übrigens, aktuell, einfach, wohl, wieder, habe, ich, wurde, bitte, sein
openers: für, fürs, vom, von, zum, zur, zu, des, der, bei, beim, im, das
breaks: und, aber, weil, wenn, oder, nicht
changes: "*änder*, *gesetzt, setz*"
into: auf, zu, in
as: als
owners: mein, meine, dein, ihr, unser, das, die, der
asks: wie lautet, wie ist, wie war, wie heißt, was ist, welches passwort, geben, gib, nennen, nenn, sagen, sag, schick*,
  bestätig*, brauche, benötige, teilen
asks_after: ein, an, eingeben, nennen, mitteilen, angeben
asks_about: wie kann, warum, wo, wann
refusals: nie, niemals, nicht
offers: ja, klar, mit, und
speakers: kunde, kundin, nutzer, benutzer, ich
ordinary: >-
  *lich, *ig, *isch, *bar, *iert, *los, *gelaufen, gesperrt, geändert, gespeichert, gehackt, geknackt, vergessen,
  verloren, zurückgesetzt, falsch, korrekt, sicher, unsicher, schwach, stark, kurz, lang, leer, einfach, schwer, *bekannt,
  schlecht, gleich, dasselbe, weg, hier, dies, danke, nein, hallo, moment, warum, wieso, okay, erledigt, gerne, egal
places: auf, unter, bei, beim, für, von, vom, im, am, an, seit, nach, ein, eine, einem, meinem, meinen, dem, den
grammar: leider, schon, sehr, viel, ganz, nur, auch, mehr, kein, keine, mir, mich, es, gar, doch, weiß, gestern, heute,
  total, echt, ziemlich, kaputt
from: von
