//! An invented address book: one vCard per file, with numbers as people type them.

use crate::{ANA, Person, Plan, RUI, Result, title, write_file};

const STORY_PEOPLE: usize = 8;
/// The person who was saved twice, for `contacts_duplicates` to find.
const SAVED_TWICE: usize = 5;

pub fn write(plan: &Plan) -> Result<()> {
    let save = |uid: &str, lines: &[String]| {
        let card =
            format!("BEGIN:VCARD\r\nVERSION:3.0\r\nUID:{uid}\r\n{}\r\nEND:VCARD\r\n", lines.join("\r\n"));
        write_file(&plan.contacts().join(format!("Contacts/{uid}.vcf")), card)
    };
    let mut random = plan.random("contacts");
    for index in 0..plan.size.contacts.saturating_sub(1).max(STORY_PEOPLE) {
        let person = Person::number(index);
        let mut lines = name_and_phone(&person, index % 2 == 1);
        lines.push(format!("EMAIL;TYPE=INTERNET;TYPE=HOME:{}", person.email));
        match index {
            ANA => lines.extend(
                ["ORG:Harbour Studio;Finance", "TITLE:Controller", "BDAY:1988-03-22"].map(String::from),
            ),
            RUI => lines.extend(["ORG:Harbour Studio;Design", "NICKNAME:Ruca"].map(String::from)),
            _ if random.u8(..3) == 0 => lines.extend([
                format!("ORG:{}", title(&mut random)),
                format!("ADR;TYPE=WORK:;;{} Example Street;Exampleton;;;", random.u16(1..400)),
                format!("BDAY:{}-{:02}-{:02}", random.u16(1950..2005), random.u8(1..=12), random.u8(1..=28)),
            ]),
            _ => {}
        }
        save(&uid(index), &lines)?;
    }
    save("invented-second-card", &name_and_phone(&Person::number(SAVED_TWICE), false))?;

    let mut group =
        ["N:Studio;;;;", "FN:Studio", "X-ADDRESSBOOKSERVER-KIND:group"].map(String::from).to_vec();
    group.extend([ANA, RUI].map(|member| format!("X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:{}", uid(member))));
    save("invented-group", &group)
}

fn uid(index: usize) -> String {
    format!("invented-person-{index}")
}

fn name_and_phone(person: &Person, national: bool) -> Vec<String> {
    let phone = &person.phone;
    // Past area code 999 a number is too long to have a national form.
    let phone = match national && phone.len() == 12 {
        true => format!("({}) {}-{}", &phone[2..5], &phone[5..8], &phone[8..]),
        false => phone.clone(),
    };
    vec![
        format!("N:{};{};;;", person.family, person.given),
        format!("FN:{}", person.name()),
        format!("TEL;TYPE=CELL:{phone}"),
    ]
}
