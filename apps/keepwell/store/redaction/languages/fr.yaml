# French
password: mot de passe, mots de passe, mdp, clé wifi, code wifi
passphrase: phrase secrète, phrase de passe, phrase de récupération
login: identifiants
pin: code pin, code secret, code confidentiel, code de vérification, code de sécurité, code d'accès, code d’accès, digicode,
  cryptogramme
locks: porte, portail, alarme, coffre, cadenas, immeuble, carte, banque, téléphone, reçu, envoyé
other: commande, colis, suivi, envoi, facture, réservation, billet, adhérent, adhésion, membre, fidélité, client, dossier,
  contrat, série, référence, identifiant, utilisateur, erreur, gestionnaire
number: numéro, n°, de, du
payment: carte, payer, paiement, bancaire
units: chiffres, caractères, fois, jours
links: est, c'est, c’est, était, c'était, sera, serait, être, sont, devient, reste
fillers: maintenant, désormais, toujours, actuel, actuellement, temporaire, bien, donc, va, doit, wifi, svp, s'il vous plaît
openers: de, du, des, pour, sur, que
breaks: et, mais, parce, quand, ou, pas, ne
changes: chang*, modifi*, remplac*, réinitialis*, mis
into: en, par, pour, à
as: comme
owners: mon, ton, votre, notre, son, le
asks: quel est, quel était, quel sera, quel mot de passe, quoi, entre*, saisi*, tape*, donne*, indique*, confirme*,
  envoie*, envoye*, communique*, fourni*, besoin
asks_about: comment, pourquoi, où, quand
refusals: jamais, pas, ne
offers: oui, voici, voilà, avec, et, essayé
speakers: utilisateur, cliente, moi
ordinary: >-
  *é, *ée, *és, *ble, *ique, *aire, *oire, *ant, *ent, *eux, *if, faux, incorrect, incorrects, correct, invalide, valide, faible, fort, court,
  long, perdu, vide, simple, facile, difficile, complexe, secret, mauvais, requis, inconnu, pareil, personnel, ceci, cela,
  voici, merci, bonjour, pourquoi, attendez, désolé, aucun, fait
places: sur, sous, dans, de, du, pour, depuis, un, une
grammar: très, trop, plus, peu, assez, je, me, les, la, rien, tout, déjà, encore, beaucoup, vraiment, même
from: de
