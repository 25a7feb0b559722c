# Spanish
password: contraseña, contrasena, contraseñas, clave de acceso, clave secreta, clave del wifi, clave de wifi, clave wifi
maybe_password: clave
passphrase: frase semilla, frase de recuperación, frase secreta
login: credenciales
pin: nip, código pin, codigo pin, código de verificación, codigo de verificacion, código de seguridad, codigo de seguridad,
  código de acceso, código secreto, número secreto
code: código, codigo, combinación
locks: puerta, portal, alarma, caja fuerte, candado, tarjeta, banco, cajero, móvil, celular, enviaron, llegó
other: pedido, orden, paquete, envío, seguimiento, rastreo, guía, factura, reserva, billete, socio, socia, membresía,
  afiliado, cliente, póliza, serie, referencia, usuario, descuento, gestor
number: número, numero, nº, de, del
payment: tarjeta, pagar, pago, cobrar
units: dígitos, caracteres, veces, días
links: es, era, será, sera, sería, fue, son, ser, siendo, queda
fillers: ahora, ya, actual, nueva, nuevo, antigua, anterior, temporal, todavía, sigue, va a, debería, creo que, wifi, por favor
openers: de, del, para, en, que
breaks: y, pero, porque, cuando, no
changes: cambi*, actualiz*, actualic*, restablec*, puse, pon*
into: a, por
as: como, de
owners: mi, tu, su, la, el, nuestra
asks: cuál es, cual es, cuál era, cuál será, qué contraseña, introdu*, ingres*, escrib*, indí*, indi*, dime, dígame, dame,
  deme, dar*, decir*, proporcion*, confirm*, envía*, necesito, recuerda*
asks_about: cómo, por qué, dónde, cuándo
refusals: nunca, no
offers: sí, claro, vale, con, y, probé, usa
speakers: usuario, cliente, yo
ordinary: >-
  *ada, *ado, *ida, *ido, *ble, *ente, *ante, *iva, *ica, *ria, incorrecta, correcta, errónea, débil, fuerte, larga,
  corta, segura, insegura, fácil, difícil, secreta, nueva, vieja, antigua, misma, mala, buena, mía, simple, sencilla,
  compleja, temporal, personal, esta, esto, otra, cuál, gracias, hola, claro, vale, espera, perdón, ninguna, olvidé, listo
places: en, de, del, para, desde, un, una
grammar: muy, demasiado, más, menos, tan, poco, bastante, me, lo, se, sé, los, las, nada, algo, solo, siempre, igual
from: de
