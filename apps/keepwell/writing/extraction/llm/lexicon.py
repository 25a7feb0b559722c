"""Word lists: function words, negations and synonyms. Beyond English they have only the commonest words."""

from keepwell.core.text import word_set


def _to_first(groups: str) -> dict[str, str]:
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


FIRST_PERSON = word_set("i me we us myself")
SPEAKER = word_set(
    """user users speaker nutzer nutzerin nutzers benutzer benutzerin benutzers usuario usuaria usuário usuária
    utilisateur utilisatrice utente gebruiker användaren użytkownik użytkownika kullanıcı пользователь пользователя
    користувач المستخدم उपयोगकर्ता"""
)
# Words that mark a text as English, being rare in other languages.
ENGLISH = word_set("the i my you your we it and is are have has with that this of for at not she he they user's")
FUNCTION = FIRST_PERSON | word_set(
    """a an the my mine our ours you your he him his she her hers it its they them their themselves himself herself
    this that these those there here who whom which what when where how why am is are was were be been being have has
    had having do does did doing will would shall can could should must of in on at to for from with by as about into
    onto over up out and or but so because since than then also too very really just now currently still anymore any
    some more longer lot much quite usually often always regularly each every both either one s please if whether
    while due got get gets going says said states stated mentions mentioned named called known remember actually"""
)
FOREIGN_FUNCTION = word_set(
    """ich mein meine meinen meinem meiner sein seine seinen seinem seiner ihr ihre ihren ihrem der die das den dem des
    ein eine einen einem einer bin ist sind war habe hat haben und auf mit für von bei aus nach sich mich mir sie mehr
    mis sus los las del una soy estoy está tengo tiene con por para que mon mes son ses les une suis est avec dans pour
    pas plus mio mia suo sua sono gli della dell meu minha seu sou tenho tem uma com mijn zijn haar het een ben heb
    heeft van jag min har och mam jestem jest się mój moja benim bir меня мне мой моя мои его есть нее него это मैं
    मेरा मेरी मुझे हूँ हूं है हैं में को का की के أنا 나는 저는 내 제 나 저"""
)
NEGATORS = word_set("not no never neither nor none nothing without nobody formerly previously former ex")
FOREIGN_NEGATORS = word_set(
    """no not never nicht kein keine keinen keinem keiner nie niemals ohne nunca jamás tampoco sin ne n jamais sans
    aucun non senza não nem sem niet geen nooit inte ikke aldrig ei değil yok не нет никогда без ні δεν όχι لا لم لن
    ليس لست לא אין नहीं không tidak bukan"""
)
# Each says that what follows it does not hold.
ENDINGS = word_set("stop stops stopped quit quits avoid avoids avoided")
DISLIKES = word_set("dislike dislikes disliked hate hates hated detest detests loathe loathes")
YES = word_set("yes yeah yep yup correct ja sí oui sì sim да tak evet")
NO = word_set("no nope nah nein non não нет nee")
PRONOUNS = word_set("it its he him his she her they them their there that this those one ones too")
PEOPLE = word_set(
    """mother father parent parents sister brother sibling son daughter child children kid kids wife husband spouse
    partner girlfriend boyfriend fiance fiancee aunt uncle cousin niece nephew grandmother grandfather grandma grandpa
    mom mum dad friend friends neighbour neighbor colleague coworker boss manager roommate flatmate teacher doctor
    landlord client dog cat puppy kitten"""
)
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: str(value) for value, word in enumerate(_UNITS.split())}
NUMBERS |= {word: f"{value}0" for value, word in enumerate(_TENS.split(), 2)}

SYNONYMS = _to_first(
    """like love enjoy adore fan fond stand prefer preference favourite favorite, live reside based move relocate home,
    work job employ employer employee join, plan intend, want wish hope, need require, buy bought purchase,
    go went gone visit, mother mom mum, father dad, neighbour neighbor, colour color, child children kid, age old,
    eat ate eaten, run ran, sell sold, take took taken, make made, meet met, see saw seen, speak spoke spoken fluent,
    teach taught, write wrote written, drive drove driven, fly flew flown, swim swam, win won, lose lost, leave left,
    begin began begun start, grow grew grown, sit sat, give gave given, find found, build built, break broke broken,
    drink drank, ride rode, sing sang, pay paid, keep kept, think thought, feel felt, wear wore, sleep slept,
    choose chose chosen, become became, bring brought, spend spent, send sent, catch caught"""
)
# A fact may use one of these words without its being said, if the clause has one of the cues: "my dog" implies "own".
IMPLIED_BY = {
    "own": word_set("my our have has got bought adopted"),
    "name": word_set("am call called named is"),
    "work": word_set("am"),
    "age": word_set("am turned"),
    "year": word_set("am turned"),
    "pet": word_set("my our have has got adopted"),
}

UNSPACED_SPEAKER = "用户|用戶|使用者|ユーザー|ผู้ใช้|사용자"
UNSPACED_FUNCTION = frozenset("我你他她它们們的了是在有很也都和与與会會着過过个個这這那去就再私僕")
UNSPACED_NEGATION = r"不(?!错|錯|过|過|仅|僅|但)|[没沒](?:有)?|ない|ません|なかった|なくな|ไม่|않|없|못 |(?<!\S)안 "
