//! The words that surround one-time codes and other numbers, folded. A `*` stands for any ending.

use super::phrases::Phrases;

pub const CURRENCY_SIGNS: [char; 7] = ['$', '€', '£', '¥', '₹', '₩', '₽'];

pub const CODE_WORDS: &[&str] = &[
    "code", "codes", "codigo", "codice", "codul", "pin", "passcode", "token", "clave", "رمز", "الرمز",
    "كود", "کد", "קוד", "הקוד", "codi", "codigos", "koden", "kods", "kodas", "pinkod", "pincode", "passkey",
    "geheimzahl", "بالرمز", "الكود", "رمزك",
];

/// Take an ending for case or owner.
pub const CODE_STEMS: &[&str] = &[
    "kod", "kood", "sifre", "код", "κωδικ", "tunnusluk", "kodik",
];

/// Also mean other things, so they need more around them to name a code.
pub const LOOSE_CODE_WORDS: &[&str] = &[
    "cod", "tan", "mfa", "password", "passwort", "kennwort", "passe", "senha", "contrasena", "wachtwoord",
    "haslo", "heslo", "jelszo", "parola", "salasana", "losenord", "sandi", "пароль", "пароля",
    "combination", "combo", "ma", "nip", "tunnus", "lozinka", "kataluan",
];

pub const COMPOUND_ENDINGS: &[&str] = &[
    "code", "kode", "koden", "kod", "koodi", "koodisi", "kood", "koodin", "kodu", "kodi",
];

/// In scripts where words cannot be told apart by spaces.
pub static UNSPACED_CODE_WORDS: Phrases = Phrases::new(&[
    "コード", "코드", "รหัส", "कोड", "代码", "代碼", "密码", "密碼", "パスワード", "暗証番号", "비밀번호",
    "কোড", "確認碼", "確認番号", "确认码", "安全码", "승인번호", "授权码", "授權碼", "登录码", "登入碼",
    "交易码", "支付码", "口令", "குறியீடு", "కోడ్", "كلمة المرور", "كلمة السر",
]);

/// Each is enough to show that a text carries a one-time code.
pub const ONE_TIME_WORDS: &[&str] = &[
    "otp", "2fa", "totp", "mtan", "smstan", "pushtan", "tac", "smscode", "smskod", "smskode", "smskoodi",
];

/// The same, in several words or in a script without spaces.
pub static ONE_TIME_NAMES: Phrases = Phrases::new(&[
    "one-time pass", "one time pass", "single-use pass", "temporary password", "verification number",
    "tan lautet", "ihre tan", "einmalpasswort", "einmalkennwort", "senha temporaria", "contrasena temporal",
    "ma xac", "验证码", "驗證碼", "校验码", "动态码", "动态密码", "動態密碼", "认证码", "認證碼",
    "認証番号", "ワンタイム", "인증번호", "인증 번호", "ओटीपी", "驗証碼", "sms-code", "sms code", "sms-kod",
    "sms kod", "kod sms", "code sms", "codigo sms", "codice sms", "смс-код", "sms-код", "код из смс",
    "einmalcode", "einmal-code", "einmal-pin", "engangskod", "engangspass", "kertakaytto", "clave dinamica",
    "clave temporal", "one-time pin", "one time pin", "認証コード", "確認コード", "验証码", "短信码",
    "簡訊碼", "인증코드", "인증 코드", "μιασ χρησησ", "одноразов", "لمرة واحدة", "یکبار مصرف", "חד פעמי",
    "חד-פעמי", "tek kullan", "sekali pakai", "jednorazow", "jednorazov", "egyszer hasznal", "vienkartin",
    "uhekord", "eenmalige code", "monouso", "usage unique", "uso unico", "un solo uso", "unica folosinta",
]);

/// Stems that make a code or link one for signing in or verifying, whatever else it is called.
pub static SIGNING_IN: Phrases = Phrases::new(&[
    "verif", "authenti", "autenti", "log in", "login", "log-in", "log on", "sign in", "sign-in",
    "signing in", "authoriz", "authoris", "iniciar ses", "connexion", "anmeld", "inlog", "weryfik",
    "logowan", "dogrulama", "επαληθευση", "تحقق", "אימות", "認証", "인증", "सत्यापन", "two-factor",
    "two-step", "2-step", "ellenorz", "overovac", "logging in", "anzumeld", "new device", "log into",
    "logon", "sign into", "signin", "sign-on", "sign on", "access your account", "reset your pass",
    "password reset", "reset code", "recovery code", "account recovery", "inicio de ses", "inicia ses",
    "inicie ses", "fazer login", "acessar sua conta", "aceder a sua conta", "vous connecter",
    "te connecter", "se connecter", "einlogg", "accedere", "aanmeld", "in te loggen", "logga in",
    "logg inn", "log ind", "innlogg", "kirjaut", "tunnistau", "zaloguj", "zalogow", "prihlas",
    "bejelentkez", "belepesi", "prijav", "conectare", "giris yap", "oturum ac", "dang nhap", "для входа в",
    "воити", "авториз", "вериф", "для входу", "увіити", "συνδεσ", "επαληθευσ", "تسجيل الدخول", "ورود",
    "התחבר", "ログイン", "サインイン", "本人確認", "登录", "登入", "登錄", "验证", "驗證", "로그인",
    "본인확인", "เข้าสู่ระบบ", "लॉगिन", "যাচাই", "pengesahan", "uthibitisho", "zurucksetz", "zuruckzusetz",
    "autoryz", "autoriz", "autoris", "autorizz", "reinitialis", "redefin", "restablec", "recuperac",
    "recuperation", "восстановлен", "сброс", "vous identifier", "melde dich", "melden sie sich",
    "prisijung", "sisselog", "pieslegs", "pierakstit", "kuingia", "entrar na sua conta",
    "entrar na tua conta", "entrar en tu cuenta", "acceder a tu cuenta", "acceder a su cuenta",
    "acceder a votre compte", "כניסה לחשבון", "входа в аккаунт",
]);

/// Stems that make a code a one-time code, unless it is for a door, a booking or the like.
pub static CONFIRMING: Phrases = Phrases::new(&[
    "one-time", "one time", "activation", "bestatigung", "engangs", "vahvistus", "подтвержд", "підтвердж",
    "вход", "確認", "ยืนยัน", "security code", "security pin", "security alert", "de securite",
    "de seguranca", "de seguridad", "sicherheitscode", "di sicurezza", "potvrz", "bekraft", "bekreft",
    "masuk", "access your", "freigabe", "تایید", "confirm", "conferma", "bevestig", "potwierdz", "onay",
    "ativacao", "activacion", "aktivier", "attivazione", "beveiligings", "sakerhetskod", "sikkerhe",
    "turvakood", "guvenlik", "безопасности", "επιβεβαιω", "ma cua ban", "account code", "تاكيد", "التفعيل",
    "安全", "确认", "승인", "보안", "patvirtin", "kinnitus", "apstiprin", "potrdit", "potvrd", "megerosit",
    "stadfest", "validat", "valider", "validac", "bekraeft", "overen",
]);

pub static PAYING: Phrases = Phrases::new(&[
    "payment", "to pay", "purchase", "transaction", "transfer", "payee", "withdraw", "3d secure",
    "3-d secure", "pagament", "pago", "compra", "transac", "paiement", "achat", "virement", "zahlung",
    "uberweisung", "transaktion", "kartenzahlung", "acquisto", "bonifico", "betaling", "betalning", "maksu",
    "platnos", "przelew", "transakc", "platb", "fizetes", "odeme", "pembayaran", "transaksi", "thanh toan",
    "giao dich", "оплат", "платеж", "покупк", "перевод", "списан", "πληρωμ", "συναλλαγ", "الدفع", "شراء",
    "תשלום", "支付", "付款", "交易", "转账", "決済", "支払", "振込", "결제", "이체", "ชําระ", "भुगतान",
]);

/// What a service says of a code that it sends.
pub static WARNINGS: Phrases = Phrases::new(&[
    "not share", "n't share", "never share", "nao partilhe", "nao compartilhe", "no lo compartas",
    "ne le partagez", "никому", "not give", "never give", "with anyone", "to anyone", "expir", "valid for",
    "valid only", "no compartas", "no comparta", "no lo comparta", "con nadie", "caduca", "valido por",
    "ne le communiquez", "ne partagez", "valable", "nicht weiter", "niemand", "gultig", "non condivider",
    "nessuno", "scade", "deel deze", "verloopt", "dela inte", "ikke del", "del ikke", "ala jaa",
    "ala kerro", "voimassa", "nikomu", "kimseyle", "paylasma", "jangan", "khong chia se", "не сообщаите",
    "нікому", "لا تشارك", "请勿", "請勿", "内有效", "內有效", "有効期限", "타인에게",
]);

/// Words for a code that are secret in themselves, unless they are for a door or the like.
pub const SECRET_WORDS: &[&str] = &[
    "pin", "pinkod", "pincode", "passcode", "tan", "mfa", "nip", "geheimzahl", "tunnusluk*", "password",
    "passwort", "kennwort", "senha", "contrasena", "wachtwoord", "haslo", "heslo", "jelszo*", "parola",
    "salasana*", "losenord", "sandi", "sifre*", "парол*",
];

pub const MINUTES: &[&str] = &["min", "mins", "minut*", "минут*", "dakika", "menit"];

pub const ACCOUNTS: &[&str] = &["account", "app", "conta", "cuenta", "compte", "konto"];

pub const NEW: &[&str] = &[
    "new", "novo", "nova", "nuevo", "nueva", "nouveau", "neue*", "nuovo", "nieuwe", "nya", "ny", "nye",
    "uusi", "nowy", "novy", "новыи", "yeni", "old", "antigo", "alte*",
];

/// Ask for the number that follows to be typed.
pub const IMPERATIVES: &[&str] = &[
    "use", "enter", "type", "usa", "utilize", "introduza", "digite", "introduce", "ingresa", "saisissez",
    "utilisez", "entrez", "inserisci", "gebruik", "введите", "gunakan", "masukkan", "insira", "informe",
    "wpisz", "zadejte", "syota", "ange", "indtast", "введіть",
];

pub const LINKING_WORDS: &[&str] = &[
    "is", "e", "es", "est", "ist", "lautet", "ar", "er", "on", "to", "je", "este", "adalah", "la", "это",
    "ειναι", "هو", "הוא", "era", "jest", "sind", "are", "ialah", "yra", "ir", "was", "foi", "war", "etait",
    "fue",
];

/// May stand between a linking word and its number.
pub const ARTICLES: &[&str] = &[
    "le", "el", "il", "o", "now", "agora", "ahora", "maintenant", "jetzt",
];

pub const POSSESSIVES: &[&str] = &[
    "your", "seu", "teu", "sua", "tu", "su", "votre", "ton", "ihr", "dein", "tuo", "je", "uw", "jouw",
    "din", "twoj", "ваш", "ihre", "deine", "tua", "vostro", "ditt", "twoje", "vas", "tvuj", "ваша", "твои",
    "anda", "dit", "tau", "tvoj", "твіи", "σασ", "kodunuz", "kodja", "koodisi",
];

/// What a code opens or books. Anywhere near one, they say what it is for.
pub const PLACES: &[&str] = &[
    "door", "doors", "doorcode", "locker", "lockers", "lockbox", "keybox", "keypad", "keysafe", "padlock",
    "garage", "gate", "entrance", "parcel", "pickup", "checkin", "wifi", "wlan", "router", "porta",
    "portao", "portaria", "predio", "cacifo", "cadeado", "fechadura", "levantamento", "puerta", "porton",
    "taquilla", "casillero", "candado", "cerradura", "recogida", "portail", "immeuble", "casier",
    "consigne", "cadenas", "digi", "portone", "cancello", "armadietto", "lucchetto", "ritiro", "haustur*",
    "eingangstur*", "wohnungstur*", "schliessfach*", "schlusselkasten", "schlusselbox", "packstation",
    "abhol*", "deur", "voordeur", "kluisje", "sleutelkluis*", "afhaal*", "ophaal*", "dorr*", "paketbox*",
    "paketskap*", "hamt*", "hente*", "ovi", "oven", "ulko", "nouto*", "lokero*", "drzwi", "bram*",
    "domofon*", "skrytk*", "paczkoma*", "odbioru", "dveri", "dvere", "kapi*", "ajto*", "kapu*", "pintu",
    "loker", "домофон*", "двер*", "подъезд*", "ворот*", "калитк*", "ячеик*", "постамат*", "замка", "замок",
    "πορτα*", "الباب", "البوابة", "הדלת", "לדלת", "לשער", "booking", "reservation", "reserva",
    "prenotazione", "buchung", "buchungs", "reservierung*", "boeking*", "reserverings", "boknings",
    "bokning", "varaus*", "rezerwac*", "rezervac*", "rezervasyon", "брон*", "الحجز", "ההזמנה", "bookings",
    "reservering", "llaves", "chaves", "chiavi", "schlussel*", "sleutel*", "nyckel*", "nokkel*", "vchod*",
    "klatki", "eingang*", "ingang",
];

/// Other kinds of code. These also occur in senders' names and have other meanings, so they count only close by.
pub const OTHER_KINDS: &[&str] = &[
    "zip", "post", "postal", "postale", "area", "country", "dial", "dialing", "promo", "promotional",
    "promocional", "discount", "coupon", "voucher", "desconto", "descuento", "sconto", "rabatt",
    "gutschein", "kortings", "referral", "error", "erro", "erreur", "errore", "fehler", "status", "exit",
    "dress", "building", "porte", "tur", "bar", "qr", "source", "sort", "swift", "tax", "product",
    "tracking", "flight", "course", "color", "colour", "ошибки", "alarm", "alarme", "alarma", "lock",
    "safe", "entry", "gym", "bike", "portal", "tor", "port", "dor", "ticker", "stock", "cost", "billing",
    "pick", "collection", "collect", "apartment", "flat", "room", "cabin", "shed", "storage", "suitcase",
    "boarding", "pnr", "record", "locator", "localizador", "rental", "key", "retirada", "retrait",
    "entrada", "entree", "ingresso", "bestillings", "получения", "заказа", "turen", "doren", "porten",
    "cofre", "coffre", "tresor", "kluis", "invite", "meeting", "game", "boite", "cles",
];

/// May stand between a kind and the word for code.
pub const JOINERS: &[&str] = &[
    "confirmation", "de", "do", "da", "du", "del", "della", "la", "di", "for", "the", "to", "of", "your",
    "my", "our", "in", "up", "front", "back", "side", "main", "new", "access", "security", "unlock", "para",
    "a", "o", "el", "le", "l", "d", "pour", "votre", "fur", "die", "das", "den", "der", "zur", "zum", "per",
    "il", "voor", "van", "het", "till", "til", "от", "для", "на", "acesso", "acceso", "acces",
];

/// Places and other kinds of code that take several words, or are in a script without spaces.
pub static OTHER_KIND_PHRASES: Phrases = Phrases::new(&[
    "エラー", "クーポン", "バーコード", "ソース", "商品", "오류", "할인", "쿠폰", "ไปรษณีย์", "पिन", "错误",
    "錯誤", "レコード", "ドア", "玄関", "ロッカー", "銘柄", "郵便", "股票", "基金", "证券", "邮政", "门禁",
    "门锁", "大门", "門禁", "优惠", "현관", "도어", "종목", "wifi", "wi-fi", "取件", "取货", "取貨", "提货",
    "快递", "柜", "櫃", "开门", "開門", "门密码", "房门", "門鎖", "入住", "预订", "預訂", "訂位", "订单",
    "訂單", "予約", "宅配", "チェックイン", "オートロック", "キーボックス", "注文", "예약", "사물함",
    "보관함", "택배", "체크인", "출입", "주문", "ประตู", "ล็อกเกอร์", "การจอง", "दरवाज", "check-in",
    "self check", "check in code", "pick-up", "pick up code", "key box", "key safe", "lock box",
    "boite a cle",
]);

/// Where a code with letters in it is a coupon or a booking.
pub static SHOPPING_AND_TRAVEL: Phrases = Phrases::new(&[
    "checkout", "% off", "% de", "% rabatt", "discount", "coupon", "promo", "free shipping",
    "free delivery", "desconto", "descuento", "reduction", "sconto", "flight", "hotel", "reservation",
    "check-in", "next purchase", "first purchase", "next order", "first order", "check in", "trip", "train",
]);

/// Say that the number after them is something else.
pub const OTHER_LABELS: &[&str] = &[
    "ending", "ends", "call", "text", "dial", "order", "ref", "reference", "invoice", "ticket", "flight",
    "room", "usd", "eur", "gbp", "inr", "rs", "ligue", "llame", "appelez", "pedido", "commande",
    "terminado", "confirmation",
];

/// Account for a six-digit number in their sentence.
pub const NUMBERED_THINGS: &[&str] = &[
    "order", "invoice", "ticket", "ref", "reference", "case", "claim", "policy", "serial", "member*",
    "account", "price", "total", "salary", "budget", "mileage", "odometer", "population", "phone",
    "extension", "issue", "build", "version", "encomenda", "pedido", "fatura", "factura", "commande",
    "facture", "dossier", "bestell*", "rechnung*", "auftrag*", "ordine", "fattura", "заказ*", "счет*",
];

/// May stand between such a label and its number.
pub const FILLERS: &[&str] = &[
    "in", "with", "at", "us", "no", "number", "id", "em", "en",
];

pub const UNITS: &[&str] = &[
    "usd", "eur", "euro", "euros", "gbp", "chf", "inr", "brl", "kr", "zl", "dollars", "руб", "points",
    "lines", "km", "miles", "steps", "words", "people", "views",
];

/// Follow "the code is", or are written in capitals, without being a code.
pub const NOT_CODES: &[&str] = &[
    "the", "and", "for", "not", "you", "use", "are", "now", "your", "this", "that", "here", "there",
    "below", "above", "ready", "valid", "invalid", "wrong", "right", "correct", "incorrect", "expired",
    "missing", "broken", "required", "needed", "sent", "coming", "attached", "same", "different", "fine",
    "good", "done", "working", "private", "secret", "confidential", "personal", "only", "from", "with",
    "will", "never", "please", "stop", "help", "info", "free", "asap", "http", "https", "none", "empty",
    "unchanged", "changed", "usd", "eur", "gbp", "errado", "correto", "incorreto", "invalido", "valido",
    "incorrecto", "faux", "invalide", "falsch", "richtig", "abgelaufen",
];

/// With [`SIGNING_IN`], what announces a link that gives access to an account.
pub static LINK_WORDING: Phrases = Phrases::new(&[
    "magic link", "one-time link", "new password", "your password", "forgot your", "confirm your email",
    "confirm your e-mail", "confirm your account", "confirm your number", "confirm your phone",
    "confirm your identity", "confirm it's you", "activate your", "unlock your account", "recover your",
    "redefin", "repor a", "sua senha", "palavra-passe", "confirme o seu e", "confirme seu e", "restablec",
    "contrasena", "confirma tu c", "reinitialis", "mot de passe", "confirmez votre adresse",
    "confirmez votre compte", "passwort", "zuruckzusetz", "zurucksetz", "konto zu bestat",
    "adresse zu bestat", "reimpost", "accedi", "wachtwoord", "losenord", "salasan", "hasl", "hesl", "sifre",
    "парол", "сброс", "для входа", "كلمة المرور", "סיסמ", "パスワード", "再設定", "重置", "重設", "密码",
    "密碼", "비밀번호", "재설정", "reset your", "reset link", "to reset",
]);

/// In a link that also holds a token, they say that it gives access to an account.
pub const LINK_ACTIONS: &[&str] = &[
    "login", "logon", "signin", "magic*", "verif*", "reset*", "recover*", "activate", "activation", "auth",
    "oauth*", "authenticate", "authorize", "otp", "2fa", "sso", "password*", "passwd", "forgot*", "sign",
];

/// Name a token in a link without saying what it is for.
pub const LINK_SECRETS: &[&str] = &[
    "token", "code", "oobcode", "secret", "nonce", "confirm*",
];

/// A link made of these alone is the same for everyone.
pub const LINK_PAGES: &[&str] = &[
    "help", "support", "faq", "contact", "account", "accounts", "my", "me", "user", "users", "security",
    "settings", "privacy", "terms", "app", "home", "index", "html", "en", "us",
];
