//! The data of one memory or scalar.

use crate::{Int, Type};

/// Elements of one type, held in machine words if the type allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    Narrow(Vec<i64>),
    Wide(Vec<Int>),
}

impl Column {
    pub fn zeros(ty: Type, count: usize) -> Column {
        if ty.signed_bits() <= i64::BITS {
            Column::Narrow(vec![0; count])
        } else {
            Column::Wide(vec![Int::ZERO; count])
        }
    }

    /// The elements must be values of `ty`.
    pub fn collect(ty: Type, elements: impl IntoIterator<Item = Int>) -> Column {
        let mut column = Column::zeros(ty, 0);
        elements.into_iter().for_each(|element| column.push(element));
        column
    }

    pub fn push(&mut self, element: Int) {
        match self {
            Column::Narrow(elements) => elements.push(element.try_into().expect("an element fits its type")),
            Column::Wide(elements) => elements.push(element),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Column::Narrow(elements) => elements.len(),
            Column::Wide(elements) => elements.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> Int {
        match self {
            Column::Narrow(elements) => elements[index].into(),
            Column::Wide(elements) => elements[index].clone(),
        }
    }

    pub fn set(&mut self, index: usize, element: Int) {
        match self {
            Column::Narrow(elements) => {
                elements[index] = element.try_into().expect("an element fits its type")
            }
            Column::Wide(elements) => elements[index] = element,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Int> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Cuts the column short, or lengthens it with copies of `filler`.
    pub fn resize(&mut self, count: usize, filler: Int) {
        match self {
            Column::Narrow(elements) => elements.resize(count, filler.try_into().expect("it fits the type")),
            Column::Wide(elements) => elements.resize(count, filler),
        }
    }

    /// The elements as a little-endian C array.
    pub fn to_bytes(&self, ty: Type) -> Vec<u8> {
        let size = ty.storage_bits() as usize / 8;
        let mut bytes = Vec::with_capacity(self.len() * size + 8);
        match self {
            Column::Narrow(elements) => elements.iter().for_each(|element| {
                bytes.extend(element.to_le_bytes());
                bytes.truncate(bytes.len() - (8 - size));
            }),
            Column::Wide(elements) => elements.iter().for_each(|element| {
                let raw = u128::try_from(Type::unsigned(128).wrap(element)).expect("it was wrapped");
                bytes.extend(&raw.to_le_bytes()[..size]);
            }),
        }
        bytes
    }

    /// The inverse of [`Column::to_bytes`]. Padding is kept, so that wrong padding shows.
    pub fn from_bytes(ty: Type, bytes: &[u8]) -> Column {
        let stored = Type::int(ty.storage_bits(), ty.is_signed());
        let elements = bytes.chunks_exact(stored.bits() as usize / 8);
        match Column::zeros(ty, 0) {
            Column::Narrow(_) => {
                let unused = 64 - stored.bits();
                let read = |bytes: &[u8]| bytes.iter().rfold(0, |all, &byte| all << 8 | i64::from(byte));
                let extend = |raw: i64| if ty.is_signed() { raw << unused >> unused } else { raw };
                Column::Narrow(elements.map(read).map(extend).collect())
            }
            Column::Wide(_) => {
                Column::Wide(elements.map(|raw| stored.wrap(&Int::from_le_bytes(raw))).collect())
            }
        }
    }
}
