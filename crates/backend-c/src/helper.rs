//! The definitions that stand before the generated function.

use tybec_ir::{Arith, Conversion, Format, Type, Window};

use crate::scalar::{literal, local_type, unsigned_type};
use crate::{Expand, real, routine};

/// The most numbers that `support/sum.c` adds at a time, and the bits of its digits.
pub const SUM_BATCH: u64 = 1024;
const DIGIT_BITS: u32 = 24;

/// A loop vectorises only if its calls are inlined.
const INLINE: &str = "#ifdef __GNUC__
#define TYBEC_INLINE static inline __attribute__((always_inline, unused))
#else
#define TYBEC_INLINE static inline
#endif

";

/// In the order in which they must stand.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    Strict,
    Wide,
    Inline,
    Native(Type),
    Pow(Type),
    Sqrt(Type),
    Sum(Type, Window),
    /// An operation, its result's type, and its operands'.
    Routine(Arith, Type, Vec<Type>),
}

impl Helper {
    pub fn name(&self) -> String {
        match self {
            Helper::Wide | Helper::Inline | Helper::Strict | Helper::Native(_) => String::new(),
            Helper::Sum(ty, window) => format!("tybec_sum_{ty}_{}_{}", window.low, window.high),
            Helper::Routine(arith, ty, types) => {
                let detail = match arith {
                    Arith::Convert(Conversion { nearest, saturate }) => {
                        format!(
                            "{}{}_{}",
                            if *nearest { "_nearest" } else { "" },
                            if *saturate { "_saturate" } else { "" },
                            types[0]
                        )
                    }
                    Arith::Cmp(_) | Arith::Shl | Arith::Shr => format!("_{}", types[types.len() - 1]),
                    Arith::Flushed(_) => "_flushed".into(),
                    Arith::Fused(chain) => chain.sizes().map(|terms| format!("_{terms}")).collect(),
                    _ => String::new(),
                };
                format!("tybec_{}{detail}_{ty}", arith.name().replace(' ', "_"))
            }
            Helper::Pow(ty) => format!("tybec_pow_{ty}"),
            Helper::Sqrt(ty) => format!("tybec_sqrt_{ty}"),
        }
    }

    pub fn definition(&self, top: &str, expand: Expand) -> String {
        let name = self.name();
        match *self {
            Helper::Inline => INLINE.into(),
            Helper::Strict => include_str!("support/strict.c").into(),
            Helper::Native(ty) => native(ty),
            Helper::Sum(ty, window) => sum(&name, ty, window),
            Helper::Routine(arith, ty, ref types) => {
                routine::function(&name, &expand(arith, ty, types), ty, types)
            }
            Helper::Wide => format!(
                "#ifndef __SIZEOF_INT128__
#error \"this design has integers of more than 64 bits, which need a compiler with __int128\"
#endif
__extension__ typedef __int128 tybec_i128;
__extension__ typedef unsigned __int128 tybec_u128;
#define tybec_join(wide) ((tybec_u128)(wide).high << 64 | (wide).low)
#define tybec_split(bits) (({top}_wide){{(uint64_t)(bits), (uint64_t)((bits) >> 64)}})

"
            ),
            Helper::Pow(ty) => {
                let (t, u) = (local_type(ty), unsigned_type(ty));
                let negative = format!(
                    "  if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? ({u})base : 1) : 0;\n"
                );
                format!(
                    "static {u} {name}({t} base, {t} exponent) {{
{}  {u} result = 1;
  for ({u} square = ({u})base; exponent != 0; exponent >>= 1, square *= square)
    if (exponent & 1) result *= square;
  return result;
}}

",
                    if ty.is_signed() { &negative } else { "" }
                )
            }
            Helper::Sqrt(ty) => {
                let (t, u, top_bit) = (local_type(ty), unsigned_type(ty), ty.bits() / 2 - 1);
                format!(
                    "static {u} {name}({t} value) {{
  {u} root = 0;
  for ({u} bit = ({u})1 << {top_bit}; value > 0 && bit != 0; bit >>= 1)
    if ((root | bit) * (root | bit) <= ({u})value) root |= bit;
  return root;
}}

"
                )
            }
        }
    }
}

/// The words that hold an exact sum: the digits of one number, more for 2^32 of them, and the flags.
pub fn sum_words(ty: Type, window: Window) -> u32 {
    ty.format().map_or(0, |format| window.bits(format) / DIGIT_BITS + 5)
}

fn sum(name: &str, ty: Type, window: Window) -> String {
    let format = ty.format().expect("only floats have an exact sum");
    let Window { low, high } = window.within(format);
    let quickly = match format {
        Format::BINARY32 => [
            include_str!("support/sum_quickly.c"),
            "  if ($NAME_add_quickly(digits, numbers, count)) return;\n",
        ],
        _ => ["", ""],
    };
    let template =
        include_str!("support/sum.c").replace("$QUICKLY", quickly[0]).replace("$TRY_QUICKLY", quickly[1]);
    let numbers = [
        ("$DIGITS", sum_words(ty, window) - 1),
        ("$FRACTION", format.fraction),
        ("$SIGN", ty.bits() - 1),
        ("$SPECIAL", format.special_field()),
        ("$LOW", low.into()),
        ("$HIGH", high.into()),
    ];
    let names = [("$NAME", name.into()), ("$TYPE", ty.to_string()), ("$BITS", unsigned_type(ty).into())];
    fill(&template, numbers.map(|(key, number)| (key, number.to_string())).into_iter().chain(names))
}

fn native(ty: Type) -> String {
    let (format, (name, suffix)) = ty.format().zip(real::native(ty)).expect("C has the type");
    let words = [
        ("$TYPE", ty.to_string()),
        ("$FLOAT", name.into()),
        ("$SUFFIX", suffix.into()),
        ("$BITS", local_type(ty.as_int()).into()),
        ("$NAN", literal(ty.as_int(), &format.nan().into())),
        ("$LEAST_NORMAL", literal(ty, &format.element(1 << format.fraction))),
    ];
    fill(include_str!("support/native.c"), words)
}

fn fill(template: &str, words: impl IntoIterator<Item = (&'static str, String)>) -> String {
    words.into_iter().fold(template.into(), |text, (key, word)| text.replace(key, &word))
}
