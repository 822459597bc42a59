//! All texts are invented and model-labelled. What must be masked stands between « and ».

use super::*;

/// What is shown wrongly of a text that must be masked at each of `masked_at`, and whole at any other age.
fn mistakes(masked_at: &[Age], labelled: &str) -> Vec<String> {
    let text = labelled.replace(['«', '»'], "");
    let masked = labelled.split(['«', '»']).step_by(2).collect::<Vec<_>>().join(MASK);
    let mistake = |age| {
        let shown = Codes::find(&text, &[]).masked(age);
        let expected = if masked_at.contains(&age) { &masked } else { &text };
        (shown != *expected).then(|| format!("{labelled:?} shows when {age:?} as {shown:?}"))
    };
    [Age::Fresh, Age::Old].into_iter().filter_map(mistake).collect()
}

#[track_caller]
fn check(masked_at: &[Age], labelled: &[&str]) {
    let wrong: Vec<String> = labelled.iter().flat_map(|text| mistakes(masked_at, text)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn sign_in_payment_and_verification_codes_and_links_are_always_masked() {
    let texts = [
        "Your verification code is «482913». It expires in 10 minutes.",
        "«482913» is your Example code",
        "G-«482913» is your Example verification code.",
        "Your Example code: «482-913». Don't share it",
        "Use «482 913» to sign in.",
        "Enter «4821» to verify your number",
        "Your login code is «7KQ4ZP»",
        "Your code is «a8f3k2»",
        "Your Example Account code is: «482913»\n\n@example.com #«482913»",
        "OTP for the purchase of $1250 on the card ending in 7731 is «482913». Call 0800-555-0199. © 2027",
        "«482913» is the OTP for your order 55512345",
        "Your temporary PIN is «4821»",
        "Your code is «482913», or tap https://example.com/v/«482913»abcde",
        "O seu código de verificação é «482913»",
        "Tu código de Example es «482913». No lo compartas.",
        "Votre code de sécurité : «482 913»",
        "Ihr Bestätigungscode lautet «482913»",
        "Die mTAN für Ihre Überweisung über 1200 EUR lautet «482913»",
        "Il tuo codice è «482913»",
        "Je verificatiecode is «482913»",
        "Din engångskod är «482913»",
        "Twój kod to «482913»",
        "Doğrulama kodunuz: «482913»",
        "Ваш код подтверждения: «4821»",
        "【示例】您的验证码是«482913»，5分钟内有效",
        "認証コード：«４８２９１３»",
        "[예시] 인증번호 [«482913»]를 입력해 주세요",
        "رمز التحقق الخاص بك هو «٤٨٢٩١٣»",
        "קוד האימות שלך הוא «482913»",
        "आपका ओटीपी «482913» है",
        "รหัสยืนยันของคุณคือ «482913»",
        "Mã xác minh của bạn là «482913»",
        "Kode verifikasi Anda «482913»",
        "验证码«482913»,5分钟内有效",
        "验证码«4821»,10分钟内有效",
        "«482913» — ваш код Telegram",
        "Your Booking.com code is «482913»",
        "Your Booking.com code is «HX4T9Q»",
        "Your Tax account code is «482913»",
        "Your Slack confirmation code is «KQX-4ZP»",
        "Your Slack confirmation code is «KQX-MZP»",
        "Le code à saisir pour votre achat de 59,00 EUR est «80214467»",
        "Security alert: «4821» is the code",
        "Geben Sie «902217» ein, um sich anzumelden.",
        "Votre code Doctolib est le «482913»",
        "Ваш пароль: «482913». Никому не сообщайте",
        "Sua senha de acesso é «482913»",
        "TAN: «482913»",
        "Az Ön ellenőrző kódja: «482913»",
        "Cod de verificare «4821»",
        "Your OTP is «482913». It lasts 1800 seconds, and 72345 answers questions",
        "Uw DigiD sms-code is: «K4T 9QZ»",
        "Tunnuslukusi on «5521».",
        "Your verification code is «QWERT»",
        "Your locker verification code is «4821»",
        "The door code is 7395 and your login code is «482913»",
        "Code «482913» confirms the payment of 120 EUR for your booking",
        "Liked “Your verification code is «482913»”",
        "Tap to sign in: https://example.com/«l/Zk3vQ9xT».",
        "Reset your password at example.com/«r/abcdef»",
        "https://example.com/«auth/verify?token=abcdefgh»",
    ];
    check(&[Age::Fresh, Age::Old], &texts);
}

#[test]
fn doubtful_codes_are_masked_while_fresh() {
    let texts = [
        "Your code is «2019»",
        "Code «4821»",
        "Your Post Office code is «4821»",
        "CODE-«4821»",
        "Votre code est le «4821»",
        "«4821» – Ihr Code für PayPal",
        "«482913»",
        "«7395»",
        "Liked “«7395»”",
        "Your code is «QWERT»",
        "code: «xkcdq»",
        "Mudei outra vez, o novo código é «7395»",
        "the new code is «7395», don't share it",
        "Your new code is «739518»",
        "Ang iyong numero ay «482913»",
        "Your Gate code is «482913». Use it to sign in.",
        "Your Shoe Locker code is «482913». It expires in 10 minutes.",
        "«482913» is your code for Front Door app. Do not share it.",
        "Your Example code is «482913» for your booking account",
        "https://example.com/«f?token=Zk3vQ9xT»",
    ];
    check(&[Age::Fresh], &texts);
}

#[test]
fn other_codes_numbers_and_links_are_never_masked() {
    let texts = [
        "See you at 1830, room 4821",
        "The rent is 1250 from March 2027",
        "My zip code is 94110",
        "Your locker code is 482913. It expires in 3 days.",
        "The door code is 482913, see you in 10 minutes",
        "The postcode is 2000",
        "O código postal é 1100-148",
        "The door code is 4821",
        "Use promo code SAVE2027 for 20% off",
        "It fails with error code 5003",
        "I pushed the code for ticket 4821",
        "We wrote 12000 lines of code in 2026",
        "Dress code is smart, call me on 202-555-0142",
        "Your order 482913 has shipped on flight TP1234",
        "Your booking confirmation code is HX4T9Q",
        "Can you verify that the total is 4821?",
        "郵便番号は1000001です",
        "Use code SAVE20 at checkout",
        "Use code WELCOME10 for 10% off",
        "Alarm code 4821",
        "Code for the lockbox is 4821",
        "O código do portão é 4821",
        "ドアのコードは4821です",
        "Security says the door code is 4821",
        "Your confirmation code is HX4T9Q for flight UA1234",
        "レコードを3500で買った",
        "股票代码600519涨了",
        "The cod is 1200 a kilo",
        "Two-step class at 1830 tonight",
        "Ana got her MFA from Yale, thesis was 30000 words",
        "The wifi password is 48291377",
        "Your check-in code is 482913",
        "Your locker code is 482913. Do not share it.",
        "Your parcel is in locker 12. Code: 482913",
        "The PIN for the front door is 4821",
        "Your booking code is QWERTY",
        "The code is ready",
        "The code is tidy.",
        "Sign in at https://example.com/login",
        "https://example.com/2027/how-to-reset-a-router",
        "https://example.com/items/482913",
    ];
    check(&[], &texts);
}

#[test]
fn the_wording_is_folded() {
    for line in include_str!("wording.rs").lines().filter(|line| !line.starts_with("//")) {
        for entry in line.split('"').skip(1).step_by(2) {
            assert_eq!(homeport_core::text::nfc(&fold(entry)), entry);
        }
    }
}

#[test]
fn a_marked_code_is_masked_in_any_spelling_and_part() {
    let codes = Codes::find("482913\nDoor code 482 913, 77123", &["482913".into()]);
    let parts = [0..6, 7..31, 2..4].map(|part| codes.masked_part(part, Age::Old));
    assert_eq!(parts, [MASK, &format!("Door code {MASK}, 77123"), MASK]);
}

#[test]
fn texts_in_many_languages_are_masked_as_labelled() {
    let mut ages = Vec::new();
    let mut wrong = Vec::new();
    for line in
        include_str!("labelled.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("# "))
    {
        match line {
            "[always]" => ages = vec![Age::Fresh, Age::Old],
            "[fresh]" => ages = vec![Age::Fresh],
            "[never]" => ages.clear(),
            text => wrong.extend(mistakes(&ages, &text.replace("\\n", "\n"))),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
