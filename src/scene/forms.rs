//! Reading values that can be written in more than one way.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use glam::{DVec3, Vec3};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use smallvec::SmallVec;

use super::Name;

/// A value by its shape. The caller judges it once it has been read to its end, so that an error
/// points at the whole of it.
pub enum Untagged<F = NoFields> {
    Number(f64),
    Flag(bool),
    Text(Name),
    Numbers(SmallVec<[f64; 4]>),
    Fields(F),
    Other,
}

/// Stands for the fields of a value that has no form with fields.
#[derive(Deserialize)]
pub struct NoFields {}

impl<'de, F: Deserialize<'de>> Deserialize<'de> for Untagged<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(UntaggedVisitor(PhantomData))
    }
}

struct UntaggedVisitor<F>(PhantomData<F>);

impl<'de, F: Deserialize<'de>> Visitor<'de> for UntaggedVisitor<F> {
    type Value = Untagged<F>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Untagged<F>, E> {
        Ok(Untagged::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Untagged<F>, E> {
        Ok(Untagged::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Untagged<F>, E> {
        Ok(Untagged::Number(number as f64))
    }

    fn visit_str<E>(self, text: &str) -> Result<Untagged<F>, E> {
        Ok(Untagged::Text(text.into()))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Untagged<F>, E> {
        Ok(Untagged::Flag(flag))
    }

    // A bare word arrives here too.
    fn visit_unit<E>(self) -> Result<Untagged<F>, E> {
        Ok(Untagged::Other)
    }

    fn visit_none<E>(self) -> Result<Untagged<F>, E> {
        Ok(Untagged::Other)
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Untagged<F>, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Untagged<F>, A::Error> {
        let mut numbers = SmallVec::new();
        while let Some(number) = items.next_element()? {
            numbers.push(number);
        }
        Ok(Untagged::Numbers(numbers))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Untagged<F>, A::Error> {
        F::deserialize(MapAccessDeserializer::new(fields)).map(Untagged::Fields)
    }
}

impl<F> Untagged<F> {
    pub fn array<const N: usize>(&self) -> Option<[f32; N]> {
        let Self::Numbers(numbers) = self else { return None };
        Some(<[f64; N]>::try_from(&numbers[..]).ok()?.map(|number| number as f32))
    }

    pub fn wholes(&self) -> Option<Vec<u32>> {
        let Self::Numbers(numbers) = self else { return None };
        numbers.iter().copied().map(whole).collect()
    }

    /// The error for a form that the value cannot take.
    pub fn unexpected<E: de::Error>(&self, expected: &str) -> E {
        match self {
            Self::Numbers(numbers) => E::custom(format_args!(
                "expected {expected}, but found {}",
                crate::diagnostic::counted(numbers.len(), "number")
            )),
            _ => E::custom(format_args!("expected {expected}")),
        }
    }
}

fn whole(number: f64) -> Option<u32> {
    (f64::from(number as u32) == number).then_some(number as u32)
}

/// A type that the format spells in its own way, though it belongs to another crate.
pub trait DeserializeAs: Sized {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

/// For `#[serde(deserialize_with)]`.
pub fn spelled<'de, T: DeserializeAs, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::read(deserializer)
}

struct Wrapped<T>(T);

impl<'de, T: DeserializeAs> Deserialize<'de> for Wrapped<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::read(deserializer).map(Self)
    }
}

impl<T: DeserializeAs> DeserializeAs for Option<T> {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::<Wrapped<T>>::deserialize(deserializer)?.map(|wrapped| wrapped.0))
    }
}

impl<T: DeserializeAs> DeserializeAs for Vec<T> {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<Wrapped<T>>::deserialize(deserializer)?.into_iter().map(|item| item.0).collect())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axes {
    x: Option<f64>,
    y: Option<f64>,
    z: Option<f64>,
}

impl Axes {
    fn or(&self, rest: f64) -> DVec3 {
        [self.x, self.y, self.z].map(|axis| axis.unwrap_or(rest)).into()
    }
}

impl Untagged<Axes> {
    pub fn precise_vector<E: de::Error>(&self, expected: &str) -> Result<DVec3, E> {
        match self {
            Self::Fields(axes) => Ok(axes.or(0.0)),
            Self::Numbers(numbers) if numbers.len() == 3 => Ok(DVec3::from_slice(numbers)),
            form => Err(form.unexpected(expected)),
        }
    }

    pub fn vector<E: de::Error>(&self, expected: &str) -> Result<Vec3, E> {
        self.precise_vector(expected).map(|vector| vector.as_vec3())
    }
}

impl DeserializeAs for DVec3 {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Untagged::deserialize(deserializer)?.precise_vector("`(x, y, z)`")
    }
}

impl DeserializeAs for Vec3 {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        DVec3::read(deserializer).map(|vector| vector.as_vec3())
    }
}

/// A var's value. `true` is 1, and `false` 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number(pub f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match <Untagged>::deserialize(deserializer)? {
            Untagged::Number(number) => Ok(Self(number)),
            Untagged::Flag(flag) => Ok(Self(flag.into())),
            form => Err(form.unexpected("one number, or an expression in quotes")),
        }
    }
}

pub fn switch<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let number = Number::deserialize(deserializer).map_err(|_| de::Error::custom("expected `true` or `false`"))?;
    Ok(number.0 != 0.0)
}

/// A vector for which one number stands for all three.
pub fn scale<'de, T: From<Vec3>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let vector = match Untagged::<Axes>::deserialize(deserializer)? {
        Untagged::Number(all) => Vec3::splat(all as f32),
        Untagged::Fields(axes) => axes.or(1.0).as_vec3(),
        form => form.array().ok_or_else(|| form.unexpected("one number or `(x, y, z)`"))?.into(),
    };
    Ok(vector.into())
}

impl DeserializeAs for [f32; 2] {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match <Untagged>::deserialize(deserializer)? {
            Untagged::Number(both) => Ok([both as f32; 2]),
            form => form.array().ok_or_else(|| form.unexpected("one number, or two in parentheses")),
        }
    }
}

// Scripts write `4.0` as readily as `4`.
impl DeserializeAs for u32 {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        whole(f64::deserialize(deserializer)?).ok_or_else(|| de::Error::custom("expected a whole number"))
    }
}

impl DeserializeAs for [u32; 2] {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pair = <Untagged>::deserialize(deserializer)?.wholes().and_then(|pair| pair.try_into().ok());
        pair.ok_or_else(|| de::Error::custom("expected two whole numbers"))
    }
}

/// Two whole numbers, for which one will do.
pub fn cells<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<[u32; 2]>, D::Error> {
    let both = <[f32; 2]>::read(deserializer)?.map(|count| whole(count.into()));
    both[0].zip(both[1]).map(|both| Some(both.into())).ok_or_else(|| de::Error::custom("expected whole numbers"))
}

/// A face: a list of vertex numbers.
pub fn faces<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec<u32>>, D::Error> {
    struct Face(Vec<u32>);
    impl DeserializeAs for Face {
        fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let corners = <Untagged>::deserialize(deserializer)?.wholes().map(Self);
            corners.ok_or_else(|| de::Error::custom("expected vertex numbers from 0, like `[0, 1, 2]`"))
        }
    }
    Ok(Vec::<Face>::read(deserializer)?.into_iter().map(|face| face.0).collect())
}

/// An enum whose variants may leave out empty parentheses: `Sun` is `Sun()`.
pub trait Variants: Sized {
    type Tag: for<'de> Deserialize<'de>;

    fn with_fields<'de, A: VariantAccess<'de>>(tag: Self::Tag, access: A) -> Result<Self, A::Error>;
}

pub fn variant<'de, T: Variants, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    struct Tagged<T>(PhantomData<T>);
    impl<'de, T: Variants> Visitor<'de> for Tagged<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a name")
        }

        fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<T, A::Error> {
            let (tag, access) = access.variant()?;
            T::with_fields(tag, access)
        }
    }
    deserializer.deserialize_enum("", &[], Tagged(PhantomData))
}

/// A variant's fields, or their defaults if no parentheses follow its name.
pub fn fields<'de, T: Deserialize<'de> + Default, A: VariantAccess<'de>>(access: A) -> Result<T, A::Error> {
    struct Entered<'a, T>(&'a Cell<bool>, PhantomData<T>);
    impl<'de, T: Deserialize<'de>> Visitor<'de> for Entered<'_, T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("fields in parentheses")
        }

        fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
            self.0.set(true);
            T::deserialize(MapAccessDeserializer::new(fields))
        }
    }
    // Without a parenthesis, `ron` fails before it calls the visitor and before it takes any text.
    let entered = Cell::new(false);
    let read = access.struct_variant(&[], Entered(&entered, PhantomData));
    if entered.get() { read } else { Ok(T::default()) }
}
