//! The words that surround one-time codes and other numbers, folded.

pub const CURRENCY_SIGNS: [char; 7] = ['$', '€', '£', '¥', '₹', '₩', '₽'];

pub const CODE_WORDS: &[&str] = &[
    "code", "codes", "codigo", "codice", "codul", "pin", "passcode", "token", "clave", "رمز", "الرمز",
    "كود", "کد", "קוד", "הקוד", "codi", "codigos",
];

/// Take an ending for case or owner.
pub const CODE_STEMS: &[&str] = &[
    "kod", "kood", "sifre", "код", "κωδικ",
];

/// Also mean other things, so they need more around them to name a code.
pub const LOOSE_CODE_WORDS: &[&str] = &[
    "cod", "tan", "mfa", "password", "passwort", "kennwort", "passe", "senha", "contrasena",
    "wachtwoord", "haslo", "heslo", "jelszo", "parola", "salasana", "losenord", "sandi", "пароль",
    "пароля",
];

pub const COMPOUND_ENDINGS: &[&str] = &[
    "code", "kode", "koden", "kod", "koodi", "koodisi", "kood",
];

/// In scripts where words cannot be told apart by spaces.
pub const UNSPACED_CODE_WORDS: &[&str] = &[
    "コード", "코드", "รหัส", "कोड", "代码", "代碼", "密码", "密碼", "パスワード", "暗証番号", "비밀번호", "কোড",
];

/// Enough alone to show that a message carries a one-time code.
pub const CERTAIN_WORDS: &[&str] = &[
    "otp", "2fa", "totp", "mtan", "smstan", "pushtan", "tac",
];

pub const CERTAIN_PHRASES: &[&str] = &[
    "one-time pass", "one time pass", "single-use pass", "temporary password", "verification number",
    "tan lautet", "ihre tan", "einmalpasswort", "einmalkennwort", "mot de passe a usage unique",
    "senha temporaria", "senha de uso unico", "contrasena temporal", "contrasena de un solo uso",
    "haslo jednorazowe", "одноразовыи пароль", "ma xac", "验证码", "驗證碼", "校验码", "动态码", "动态密码", "動態密碼",
    "確認碼", "认证码", "認證碼", "認証番号", "確認番号", "ワンタイム", "인증번호", "인증 번호", "ओटीपी", "ma cua ban", "确认码", "安全码",
    "驗証碼", "승인번호",
];

/// Stems that make a code a one-time code.
pub const SIGNING_IN: &[&str] = &[
    "verif", "authenti", "autenti", "one-time", "one time", "log in", "login", "log-in", "log on",
    "sign in", "sign-in", "signing in", "activation", "authoriz", "authoris", "not share", "n't share",
    "never share", "nao partilhe", "nao compartilhe", "no lo compartas", "ne le partagez",
    "iniciar ses", "connexion", "anmeld", "bestatigung", "einmal", "inlog", "engang", "engangs",
    "vahvistus", "weryfik", "logowan", "dogrulama", "подтвержд", "підтвердж", "вход", "никому",
    "επαληθευση", "تحقق", "تایید", "אימות", "認証", "確認", "인증", "ยืนยัน", "सत्यापन", "security code",
    "security pin", "de securite", "de seguranca", "de seguridad", "sicherheitscode", "di sicurezza",
    "two-factor", "two-step", "2-step", "ellenorz", "overovac", "potvrz", "bekraft", "bekreft",
    "logging in", "anzumeld", "masuk", "new device", "access your", "freigabe",
];

/// Ask for the number that follows to be typed.
pub const IMPERATIVES: &[&str] = &[
    "use", "enter", "type", "usa", "utilize", "introduza", "digite", "introduce", "ingresa",
    "saisissez", "utilisez", "entrez", "inserisci", "gebruik", "введите", "gunakan", "masukkan",
];

pub const LINKING_WORDS: &[&str] = &[
    "is", "e", "es", "est", "ist", "lautet", "ar", "er", "on", "to", "je", "este", "adalah", "la", "это",
    "ειναι", "هو", "הוא", "era", "jest", "sind", "are",
];

/// May stand between a linking word and its number.
pub const ARTICLES: &[&str] = &[
    "le", "el", "il", "o",
];

pub const POSSESSIVES: &[&str] = &[
    "your", "seu", "teu", "sua", "tu", "su", "votre", "ton", "ihr", "dein", "tuo", "je", "uw", "jouw",
    "din", "twoj", "ваш", "ihre", "deine", "tua", "vostro", "ditt", "twoje", "vas", "tvuj", "ваша",
    "твои", "anda",
];

/// Kinds of code that are not one-time secrets.
pub const OTHER_KINDS: &[&str] = &[
    "zip", "post", "postal", "postale", "area", "country", "dial", "dialing", "promo", "promotional",
    "promocional", "discount", "coupon", "voucher", "desconto", "descuento", "sconto", "rabatt",
    "gutschein", "kortings", "referral", "error", "erro", "erreur", "errore", "fehler", "status",
    "exit", "dress", "door", "gate", "building", "garage", "locker", "porta", "puerta", "porte", "tur",
    "wifi", "bar", "qr", "source", "sort", "swift", "tax", "product", "tracking", "booking",
    "reservation", "reserva", "buchungs", "flight", "course", "color", "colour", "ошибки", "alarm",
    "alarme", "alarma", "lockbox", "keybox", "keypad", "padlock", "lock", "safe", "entry", "entrance",
    "gym", "bike", "wlan", "router", "portao", "predio", "portal", "portail", "immeuble", "digi",
    "portone", "cancello", "haustur", "tor", "deur", "port", "dor", "домофона", "двери", "подъезда",
    "ticker", "stock", "cost", "billing",
];

/// May stand between a kind and the word for code.
pub const JOINERS: &[&str] = &[
    "confirmation", "de", "do", "da", "du", "del", "della", "la", "di",
];

pub const UNSPACED_OTHER_KINDS: &[&str] = &[
    "エラー", "クーポン", "バーコード", "ソース", "商品", "오류", "할인", "쿠폰", "ไปรษณีย์", "पिन", "错误", "錯誤", "レコード",
    "ドア", "玄関", "ロッカー", "銘柄", "郵便", "股票", "基金", "证券", "邮政", "门禁", "门锁", "大门", "門禁", "优惠", "현관", "도어",
    "종목", "wifi", "wi-fi",
];

/// Where a code with letters in it is a coupon or a booking.
pub const SHOPPING_AND_TRAVEL: &[&str] = &[
    "checkout", "% off", "% de", "% rabatt", "discount", "coupon", "promo", "free shipping",
    "free delivery", "desconto", "descuento", "reduction", "sconto", "flight", "hotel", "reservation",
    "check-in",
];

/// Say that the number after them is something else.
pub const OTHER_LABELS: &[&str] = &[
    "ending", "ends", "call", "text", "dial", "order", "ref", "reference", "invoice", "ticket",
    "flight", "room", "usd", "eur", "gbp", "inr", "rs", "ligue", "llame", "appelez", "pedido",
    "commande", "terminado",
];

/// May stand between such a label and its number.
pub const FILLERS: &[&str] = &[
    "in", "with", "at", "us", "no", "number", "id", "em", "en",
];

pub const UNITS: &[&str] = &[
    "usd", "eur", "euro", "euros", "gbp", "chf", "inr", "brl", "kr", "zl", "dollars", "руб", "points",
    "lines", "km", "miles",
];
