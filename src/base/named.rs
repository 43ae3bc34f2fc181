//! Enums whose variants have a name in the output and on the command line.

#[macro_export]
macro_rules! named {
    ($($(#[$doc:meta])* pub enum $enum:ident { $($variant:ident = $name:literal),+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $enum { $($variant),+ }

        impl $enum {
            pub const ALL: &[$enum] = &[$($enum::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $($enum::$variant => $name),+ }
            }

            pub fn from_name(name: &str) -> Option<$enum> {
                $enum::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }
    )+};
}
