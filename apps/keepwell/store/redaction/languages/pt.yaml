# Portuguese
password: senha, senhas, palavra-passe, palavra passe
passphrase: frase de recuperação
login: credenciais
pin: código de verificação, código de segurança, código de acesso
locks: porta, portão, alarme, cofre, cadeado, cartão, recebi, chegou
other: encomenda, pacote, rastreio, rastreamento, fatura, nota fiscal, bilhete, sócio, associado, matrícula, protocolo,
  apólice, usuário, utilizador, erro, cupom, gerenciador
number: do, da
payment: cartão, pagamento
units: vezes, dias
links: é, eh, foi, vai ser, são, ficou, seria
fillers: agora, atual, nova, antiga, ainda, continua, temporária, provisória
openers: do, da, dos, pro, pra
breaks: mas, quando, não, e
changes: mud*, troc*, troqu*, alter*, redefin*
into: para, pra, por
owners: minha, a minha, sua, a sua, tua, nossa, a, meu, o meu
asks: qual é, qual a, qual o, qual era, qual será, qual senha, digit*, inform*, insira, diga, dizer, passa*, passe, envi*,
  forne*, preciso
asks_about: como, por que, onde, quando
refusals: não
offers: sim, com, tentei
speakers: usuário, utilizador, eu
ordinary: >-
  *ada, *ado, *ida, *ido, *vel, *ente, *ante, *iva, *ica, *ria, incorreta, correta, fraca, forte, longa, curta, segura,
  insegura, fácil, difícil, secreta, nova, velha, antiga, mesma, ruim, minha, simples, pessoal, essa, esta, isso, outra,
  qual, obrigado, obrigada, esqueci, espera, claro, pronto, nenhuma
places: no, na, em, do, da, um, uma
grammar: muito, mais, pouco, bem, me, já, só, sei, nada, sempre
from: de
