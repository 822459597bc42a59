//! The words that surround one-time codes and other numbers, folded.

pub const CURRENCY_SIGNS: [char; 7] = ['$', '€', '£', '¥', '₹', '₩', '₽'];

pub const CODE_WORDS: &[&str] = &[
    "code", "codes", "codigo", "codice", "kod", "kode", "koden", "kodu", "kodunuz", "koodi", "koodisi",
    "cod", "codul", "pin", "passcode", "token", "clave", "sifre", "sifreniz", "код", "кода", "κωδικοσ",
    "رمز", "الرمز", "كود", "کد", "קוד", "הקוד",
];

pub const COMPOUND_ENDINGS: &[&str] = &[
    "code", "kode", "koden", "kod", "koodi", "koodisi",
];

/// In scripts where words cannot be told apart by spaces.
pub const UNSPACED_CODE_WORDS: &[&str] = &[
    "コード", "코드", "รหัส", "कोड", "代码", "代碼",
];

/// Enough alone to show that a message carries a one-time code.
pub const CERTAIN_WORDS: &[&str] = &[
    "otp", "2fa", "mfa", "totp", "mtan", "smstan", "pushtan",
];

pub const CERTAIN_PHRASES: &[&str] = &[
    "one-time pass", "one time pass", "single-use pass", "temporary password", "verification number",
    "two-factor", "two-step", "tan lautet", "ihre tan", "einmalpasswort", "einmalkennwort",
    "mot de passe a usage unique", "senha temporaria", "senha de uso unico", "contrasena temporal",
    "contrasena de un solo uso", "haslo jednorazowe", "одноразовыи пароль", "ma xac", "验证码", "驗證碼",
    "校验码", "动态码", "动态密码", "動態密碼", "確認碼", "认证码", "認證碼", "認証番号", "確認番号", "ワンタイム", "인증번호", "인증 번호",
    "ओटीपी",
];

/// Stems that make a code a one-time code.
pub const SIGNING_IN: &[&str] = &[
    "verif", "authenti", "autenti", "security", "securite", "seguranca", "seguridad", "sicherheit",
    "sicurezza", "one-time", "one time", "log in", "login", "log-in", "log on", "sign in", "sign-in",
    "signing in", "password", "activation", "authoriz", "authoris", "not share", "n't share",
    "never share", "nao partilhe", "nao compartilhe", "no lo compartas", "ne le partagez",
    "iniciar ses", "connexion", "anmeld", "bestatigung", "einmal", "inlog", "engang", "engangs",
    "vahvistus", "weryfik", "logowan", "dogrulama", "подтвержд", "підтвердж", "вход", "никому",
    "επαληθευση", "تحقق", "تایید", "אימות", "認証", "確認", "인증", "ยืนยัน", "सत्यापन",
];

/// Ask for the number that follows to be typed.
pub const IMPERATIVES: &[&str] = &[
    "use", "enter", "type", "usa", "utilize", "introduza", "digite", "introduce", "ingresa",
    "saisissez", "utilisez", "entrez", "inserisci", "gebruik", "введите",
];

pub const LINKING_WORDS: &[&str] = &[
    "is", "e", "es", "est", "ist", "lautet", "ar", "er", "on", "to", "je", "este", "adalah", "la",
    "это", "ειναι", "هو", "הוא",
];

pub const POSSESSIVES: &[&str] = &[
    "your", "seu", "teu", "sua", "tu", "su", "votre", "ton", "ihr", "dein", "tuo", "je", "uw", "jouw",
    "din", "twoj", "ваш",
];

/// Kinds of code that are not one-time secrets.
pub const OTHER_KINDS: &[&str] = &[
    "zip", "post", "postal", "postale", "area", "country", "dial", "dialing", "promo", "promotional",
    "promocional", "discount", "coupon", "voucher", "desconto", "descuento", "sconto", "rabatt",
    "gutschein", "kortings", "referral", "error", "erro", "erreur", "errore", "fehler", "status",
    "exit", "dress", "door", "gate", "building", "garage", "locker", "porta", "puerta", "porte", "tur",
    "wifi", "bar", "qr", "source", "sort", "swift", "tax", "product", "tracking", "booking",
    "reservation", "reserva", "buchungs", "flight", "course", "color", "colour", "ошибки",
];

pub const UNSPACED_OTHER_KINDS: &[&str] = &[
    "エラー", "クーポン", "バーコード", "ソース", "商品", "오류", "할인", "쿠폰", "ไปรษณีย์", "पिन", "错误", "錯誤",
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
