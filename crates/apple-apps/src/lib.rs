//! Every decision about Apple's frameworks and apps, in portable code.
