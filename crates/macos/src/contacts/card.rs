//! A `CNContact` to and from plain data. A contact's keys are the names of its properties.

use homeport_apple_apps::contacts::{Card, CardSetter, Entry, Image, ListKey, TextKey, Value};
use homeport_apple_apps::{Fault, Outcome};
use objc2::rc::Retained;
use objc2::runtime::{AnyObject, ProtocolObject};
use objc2::{AnyThread, ClassType, msg_send};
use objc2_contacts as cn;
use objc2_contacts::{
    CNContact, CNContactFormatter, CNContactFormatterStyle, CNContactRelation, CNContactType,
    CNInstantMessageAddress, CNKeyDescriptor, CNLabeledValue, CNMutableContact, CNMutablePostalAddress,
    CNPhoneNumber, CNPostalAddress, CNPostalAddressFormatter, CNPostalAddressFormatterStyle, CNSocialProfile,
};
use objc2_foundation::{NSArray, NSData, NSDateComponents, NSObject, NSObjectNSKeyValueCoding, NSString};

use crate::foundation::{components, date_components, items, nullable, string, text};

pub type Keys = NSArray<ProtocolObject<dyn CNKeyDescriptor>>;

/// The one list of keys, since reading a key that was not fetched raises an exception.
pub fn keys(with_image: bool) -> Retained<Keys> {
    unsafe {
        let others = [
            cn::CNContactIdentifierKey,
            cn::CNContactTypeKey,
            cn::CNContactBirthdayKey,
            cn::CNContactNonGregorianBirthdayKey,
        ];
        let names = text_keys().map(|(_, name)| name).into_iter().chain(list_keys().map(|(_, name)| name));
        let names = names.chain(others).chain(with_image.then_some(cn::CNContactImageDataKey));
        let for_full_name =
            CNContactFormatter::descriptorForRequiredKeysForStyle(CNContactFormatterStyle::FullName);
        let mut keys: Vec<&ProtocolObject<dyn CNKeyDescriptor>> =
            names.map(ProtocolObject::from_ref).collect();
        keys.push(&for_full_name);
        NSArray::from_slice(&keys)
    }
}

pub fn read(contact: &CNContact) -> Card {
    let list = |name| labelled_values(contact, name).iter().filter_map(|stored| entry(stored)).collect();
    unsafe {
        let full_name =
            CNContactFormatter::stringFromContact_style(contact, CNContactFormatterStyle::FullName);
        let image = contact.isKeyAvailable(cn::CNContactImageDataKey).then(|| contact.imageData());
        Card {
            id: contact.identifier().to_string(),
            full_name: text(full_name).unwrap_or_default(),
            is_company: contact.contactType() == CNContactType::Organization,
            texts: text_keys().map(|(key, name)| (key, text_of(contact, name))).into(),
            lists: list_keys().map(|(key, name)| (key, list(name))).into(),
            birthday: contact.birthday().map(|parts| components(&parts)),
            non_gregorian_birthday: contact.nonGregorianBirthday().map(|parts| components(&parts)),
            image: image.flatten().map(|data| Image(data.to_vec())),
        }
    }
}

pub fn write(contact: &CNMutableContact, setter: &CardSetter) -> Outcome<()> {
    // SAFETY: each key is set to a value of its property's own class.
    unsafe {
        match setter {
            CardSetter::IsCompany(true) => contact.setContactType(CNContactType::Organization),
            CardSetter::IsCompany(false) => contact.setContactType(CNContactType::Person),
            CardSetter::Text(key, text) => {
                contact.setValue_forKey(Some(&string(text)), name_of(&text_keys(), key)?)
            }
            CardSetter::List(key, entries) => {
                let name = name_of(&list_keys(), key)?;
                let mut unused = labelled_values(contact, name);
                let mut values = Vec::new();
                for wanted in entries {
                    let stored = unused.iter().position(|stored| entry(stored).as_ref() == Some(wanted));
                    values.push(
                        stored.map_or_else(|| labelled_value(*key, wanted), |at| Ok(unused.remove(at)))?,
                    );
                }
                contact.setValue_forKey(Some(&NSArray::from_retained_slice(&values)), name);
            }
            CardSetter::Birthday(date) => {
                contact.setBirthday(date.as_ref().map(date_components).transpose()?.as_deref())
            }
            CardSetter::NonGregorianBirthday(date) => {
                contact.setNonGregorianBirthday(date.as_ref().map(date_components).transpose()?.as_deref());
            }
            CardSetter::Image(image) => {
                contact.setImageData(image.as_ref().map(|image| NSData::with_bytes(&image.0)).as_deref());
            }
        }
    }
    Ok(())
}

fn labelled_values(contact: &CNContact, name: &NSString) -> Vec<Retained<AnyObject>> {
    items(contact.valueForKey(name).and_then(|list| list.downcast::<NSArray>().ok()))
}

fn entry(labelled: &AnyObject) -> Option<Entry> {
    // SAFETY: every list property of a contact holds `CNLabeledValue`s.
    let (label, value) =
        unsafe { (nullable!(NSString, labelled, label), nullable!(NSObject, labelled, value)?) };
    let value = unsafe {
        if let Some(phone) = value.downcast_ref::<CNPhoneNumber>() {
            Value::Text(text(nullable!(NSString, phone, stringValue))?)
        } else if let Some(relation) = value.downcast_ref::<CNContactRelation>() {
            Value::Text(text(nullable!(NSString, relation, name))?)
        } else if let Some(parts) = value.downcast_ref::<NSDateComponents>() {
            Value::Date(components(parts))
        } else if let Some(address) = value.downcast_ref::<CNPostalAddress>() {
            let style = CNPostalAddressFormatterStyle::MailingAddress;
            let formatted = nullable!(NSString, CNPostalAddressFormatter::class(), stringFromPostalAddress: address, style: style);
            let parts = Box::new(address_keys().map(|name| text_of(address, name)));
            Value::Address { parts, formatted: text(formatted).unwrap_or_default() }
        } else if let Some(profile) = value.downcast_ref::<CNSocialProfile>() {
            let parts = [
                nullable!(NSString, profile, urlString),
                nullable!(NSString, profile, username),
                nullable!(NSString, profile, userIdentifier),
                nullable!(NSString, profile, service),
            ];
            Value::Profile(parts.map(|part| text(part).unwrap_or_default()))
        } else if let Some(address) = value.downcast_ref::<CNInstantMessageAddress>() {
            let parts = [nullable!(NSString, address, username), nullable!(NSString, address, service)];
            Value::Messaging(parts.map(|part| text(part).unwrap_or_default()))
        } else {
            Value::Text(text(value.downcast().ok())?)
        }
    };
    Some(Entry { label: text(label), value })
}

fn labelled_value(key: ListKey, entry: &Entry) -> Outcome<Retained<AnyObject>> {
    unsafe {
        let value: Retained<AnyObject> = match (key, &entry.value) {
            (ListKey::Phones, Value::Text(number)) => {
                CNPhoneNumber::phoneNumberWithStringValue(&string(number))
                    .ok_or(Fault::Unusable("phone number"))?
                    .into()
            }
            (ListKey::Relations, Value::Text(name)) => {
                CNContactRelation::contactRelationWithName(&string(name)).into()
            }
            (_, Value::Text(text)) => string(text).into(),
            (_, Value::Date(parts)) => date_components(parts)?.into(),
            (_, Value::Address { parts, .. }) => {
                let address = CNMutablePostalAddress::new();
                for (name, part) in address_keys().into_iter().zip(parts.iter()) {
                    address.setValue_forKey(Some(&string(part)), name);
                }
                address.into()
            }
            (_, Value::Profile(parts)) => {
                let [url, user, id, service] =
                    parts.each_ref().map(|part| (!part.is_empty()).then(|| string(part)));
                CNSocialProfile::initWithUrlString_username_userIdentifier_service(
                    CNSocialProfile::alloc(),
                    url.as_deref(),
                    user.as_deref(),
                    id.as_deref(),
                    service.as_deref(),
                )
                .into()
            }
            (_, Value::Messaging([user, service])) => {
                let address = CNInstantMessageAddress::alloc();
                CNInstantMessageAddress::initWithUsername_service(address, &string(user), &string(service))
                    .into()
            }
        };
        // The binding is generic over the value's class, which is known here only at run time.
        let (class, label) = (CNLabeledValue::<NSString>::class(), entry.label.as_deref().map(string));
        let labelled: Option<Retained<AnyObject>> =
            msg_send![class, labeledValueWithLabel: label.as_deref(), value: &*value];
        labelled.ok_or(Fault::NoResult)
    }
}

fn text_of(object: &NSObject, name: &NSString) -> String {
    text(object.valueForKey(name).and_then(|value| value.downcast().ok())).unwrap_or_default()
}

fn name_of<K: PartialEq>(table: &[(K, &'static NSString)], key: &K) -> Outcome<&'static NSString> {
    table.iter().find(|(listed, _)| listed == key).map(|(_, name)| *name).ok_or(Fault::NoResult)
}

fn text_keys() -> [(TextKey, &'static NSString); 14] {
    unsafe {
        [
            (TextKey::NamePrefix, cn::CNContactNamePrefixKey),
            (TextKey::GivenName, cn::CNContactGivenNameKey),
            (TextKey::MiddleName, cn::CNContactMiddleNameKey),
            (TextKey::FamilyName, cn::CNContactFamilyNameKey),
            (TextKey::PreviousFamilyName, cn::CNContactPreviousFamilyNameKey),
            (TextKey::NameSuffix, cn::CNContactNameSuffixKey),
            (TextKey::Nickname, cn::CNContactNicknameKey),
            (TextKey::Organization, cn::CNContactOrganizationNameKey),
            (TextKey::Department, cn::CNContactDepartmentNameKey),
            (TextKey::JobTitle, cn::CNContactJobTitleKey),
            (TextKey::PhoneticGivenName, cn::CNContactPhoneticGivenNameKey),
            (TextKey::PhoneticMiddleName, cn::CNContactPhoneticMiddleNameKey),
            (TextKey::PhoneticFamilyName, cn::CNContactPhoneticFamilyNameKey),
            (TextKey::PhoneticOrganization, cn::CNContactPhoneticOrganizationNameKey),
        ]
    }
}

fn list_keys() -> [(ListKey, &'static NSString); 8] {
    unsafe {
        [
            (ListKey::Phones, cn::CNContactPhoneNumbersKey),
            (ListKey::Emails, cn::CNContactEmailAddressesKey),
            (ListKey::Urls, cn::CNContactUrlAddressesKey),
            (ListKey::PostalAddresses, cn::CNContactPostalAddressesKey),
            (ListKey::Dates, cn::CNContactDatesKey),
            (ListKey::Relations, cn::CNContactRelationsKey),
            (ListKey::SocialProfiles, cn::CNContactSocialProfilesKey),
            (ListKey::InstantMessages, cn::CNContactInstantMessageAddressesKey),
        ]
    }
}

fn address_keys() -> [&'static NSString; 8] {
    unsafe {
        [
            cn::CNPostalAddressStreetKey,
            cn::CNPostalAddressSubLocalityKey,
            cn::CNPostalAddressCityKey,
            cn::CNPostalAddressSubAdministrativeAreaKey,
            cn::CNPostalAddressStateKey,
            cn::CNPostalAddressPostalCodeKey,
            cn::CNPostalAddressCountryKey,
            cn::CNPostalAddressISOCountryCodeKey,
        ]
    }
}
