//! The models that Homeport downloads, each pinned to a revision and to its files' checksums.

use serde::Deserialize;

use super::checkpoint::{CONFIG, GENERATION, VOCABULARY, WEIGHTS};

pub const HUB: &str = "https://huggingface.co";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    Tiny,
    Base,
    /// Far better than the others outside English, and still several times faster than speech on a CPU.
    #[default]
    Small,
}

pub(super) struct Release {
    pub revision: &'static str,
    pub files: [Pinned; 4],
}

pub(super) struct Pinned {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

const SHARED_VOCABULARY: Pinned = Pinned {
    name: VOCABULARY,
    bytes: 835_550,
    sha256: "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9",
};

impl Size {
    /// Of OpenAI's repository, and of the folder that it is kept in.
    pub fn name(self) -> &'static str {
        match self {
            Size::Tiny => "whisper-tiny",
            Size::Base => "whisper-base",
            Size::Small => "whisper-small",
        }
    }

    pub(super) fn release(self) -> Release {
        match self {
            Size::Tiny => Release {
                revision: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
                files: [
                    Pinned {
                        name: CONFIG,
                        bytes: 1_983,
                        sha256: "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98",
                    },
                    Pinned {
                        name: GENERATION,
                        bytes: 3_747,
                        sha256: "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
                    },
                    SHARED_VOCABULARY,
                    Pinned {
                        name: WEIGHTS,
                        bytes: 151_061_672,
                        sha256: "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
                    },
                ],
            },
            Size::Base => Release {
                revision: "e37978b90ca9030d5170a5c07aadb050351a65bb",
                files: [
                    Pinned {
                        name: CONFIG,
                        bytes: 1_983,
                        sha256: "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
                    },
                    Pinned {
                        name: GENERATION,
                        bytes: 3_807,
                        sha256: "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
                    },
                    SHARED_VOCABULARY,
                    Pinned {
                        name: WEIGHTS,
                        bytes: 290_403_936,
                        sha256: "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
                    },
                ],
            },
            Size::Small => Release {
                revision: "973afd24965f72e36ca33b3055d56a652f456b4d",
                files: [
                    Pinned {
                        name: CONFIG,
                        bytes: 1_967,
                        sha256: "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4",
                    },
                    Pinned {
                        name: GENERATION,
                        bytes: 3_868,
                        sha256: "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
                    },
                    SHARED_VOCABULARY,
                    Pinned {
                        name: WEIGHTS,
                        bytes: 966_995_080,
                        sha256: "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
                    },
                ],
            },
        }
    }
}
