//! Arrow's tables, as `parquet` and `ipc` files hold them.

pub(super) mod ipc;
pub(super) mod parquet;

use super::frame::{Field, Frame, Kind};
use crate::error::Problem;
use crate::guard::guarded;
use crate::series::columns::Columns;
use crate::series::labels::Labels;
use crate::series::options::SeriesOptions;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, RecordBatch};
use arrow_schema::{DataType, Schema, TimeUnit};
use reslink_common::DAY;

/// The columns are read in so many shares, so that each is a small part of the memory.
const SHARES: usize = 32;

/// Hands each batch of some columns, given by their places, to a function.
type Batches<'a> = dyn Fn(&[usize], &mut dyn FnMut(RecordBatch)) -> Result<(), String> + Sync + 'a;

fn columns(schema: &Schema, rows: usize, batches: &Batches, options: &SeriesOptions) -> Result<Columns, Problem> {
    let pandas: serde_json::Value =
        schema.metadata.get("pandas").and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let field = |field: &arrow_schema::FieldRef| {
        let index =
            pandas["index_columns"].as_array().is_some_and(|names| names.iter().any(|name| name == field.name()));
        let name = if field.name().starts_with("__index_level_") { "" } else { field.name() };
        Field { index, ..Field::new(name, kind(field.data_type())) }
    };
    let mut frame = Frame::new(rows, Columns::default());
    frame.add(schema.fields.iter().map(field).collect(), |mut outputs, labels| {
        let share = outputs.len().div_ceil(SHARES);
        let name = |outputs: &[(usize, &mut [f64])]| {
            format!("the column {}", crate::error::quote(schema.field(outputs[0].0).name()))
        };
        let results = reslink_numerics::map(outputs.chunks_mut(share), |outputs| {
            guarded(&name(outputs), || fill(outputs, batches, labels))
        });
        results.into_iter().collect()
    });
    frame.load_table(options)
}

fn fill(outputs: &mut [(usize, &mut [f64])], batches: &Batches, labels: &Labels) -> Result<(), String> {
    let (places, mut done) = (Vec::from_iter(outputs.iter().map(|(place, _)| *place)), 0);
    batches(&places, &mut |batch| {
        for ((_, cells), array) in outputs.iter_mut().zip(batch.columns()) {
            copy(array, &mut cells[done..][..array.len()], labels);
        }
        done += batch.num_rows();
    })?;
    if done == outputs[0].1.len() { Ok(()) } else { Err(format!("only {done} of its rows are there")) }
}

fn kind(data_type: &DataType) -> Kind {
    match data_type {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Kind::Texts,
        DataType::Dictionary(_, values) if kind(values) == Kind::Texts => Kind::Categories,
        DataType::Dictionary(_, values) => kind(values),
        DataType::Boolean | DataType::Null => Kind::Numbers,
        DataType::Interval(_) | DataType::Decimal256(..) => Kind::Unreadable(format!("of the type {data_type}")),
        _ if data_type.is_temporal() => Kind::Seconds,
        _ if data_type.is_numeric() => Kind::Numbers,
        _ => Kind::Unreadable(format!("of the type {data_type}")),
    }
}

fn copy(array: &dyn Array, cells: &mut [f64], labels: &Labels) {
    fn each<T: ArrowPrimitiveType>(array: &dyn Array, cells: &mut [f64], convert: impl Fn(T::Native) -> f64) {
        cells.iter_mut().zip(array.as_primitive::<T>().values()).for_each(|(cell, &value)| *cell = convert(value));
    }
    let texts = |cells: &mut [f64], texts: &mut dyn Iterator<Item = Option<&str>>| {
        cells.iter_mut().zip(texts).for_each(|(cell, text)| *cell = labels.of(text.unwrap_or_default()));
    };
    // Dates and decimals are integers in some unit.
    let counts = |cells: &mut [f64], per_unit: f64| {
        let data = array.to_data();
        let convert = |cells: &mut [f64], counts: &mut dyn Iterator<Item = f64>| {
            cells.iter_mut().zip(counts).for_each(|(cell, count)| *cell = count / per_unit)
        };
        match array.data_type().primitive_width() {
            Some(4) => convert(cells, &mut data.buffer::<i32>(0).iter().map(|&count| f64::from(count))),
            Some(8) => convert(cells, &mut data.buffer::<i64>(0).iter().map(|&count| count as f64)),
            _ => convert(cells, &mut data.buffer::<i128>(0).iter().map(|&count| count as f64)),
        }
    };
    match array.data_type() {
        DataType::Float64 => each::<Float64Type>(array, cells, |value| value),
        DataType::Float32 => each::<Float32Type>(array, cells, f64::from),
        DataType::Float16 => each::<Float16Type>(array, cells, f64::from),
        DataType::Int64 => each::<Int64Type>(array, cells, |value| value as f64),
        DataType::Int32 => each::<Int32Type>(array, cells, f64::from),
        DataType::Int16 => each::<Int16Type>(array, cells, f64::from),
        DataType::Int8 => each::<Int8Type>(array, cells, f64::from),
        DataType::UInt64 => each::<UInt64Type>(array, cells, |value| value as f64),
        DataType::UInt32 => each::<UInt32Type>(array, cells, f64::from),
        DataType::UInt16 => each::<UInt16Type>(array, cells, f64::from),
        DataType::UInt8 => each::<UInt8Type>(array, cells, f64::from),
        DataType::Boolean => {
            cells.iter_mut().zip(array.as_boolean().values()).for_each(|(cell, flag)| *cell = flag.into())
        }
        DataType::Utf8 => texts(cells, &mut array.as_string::<i32>().iter()),
        DataType::LargeUtf8 => texts(cells, &mut array.as_string::<i64>().iter()),
        DataType::Utf8View => texts(cells, &mut array.as_string_view().iter()),
        DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
            let dictionary = array.as_any_dictionary();
            let mut known = vec![0.0; dictionary.values().len()];
            copy(dictionary.values(), &mut known, labels);
            cells.iter_mut().zip(dictionary.normalized_keys()).for_each(|(cell, key)| *cell = known[key]);
        }
        DataType::Date32 => each::<Date32Type>(array, cells, |days| f64::from(days) * DAY),
        DataType::Date64 => counts(cells, 1e3),
        DataType::Timestamp(unit, _) | DataType::Time32(unit) | DataType::Time64(unit) | DataType::Duration(unit) => {
            let units = [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond];
            counts(cells, 1e3_f64.powi(units.iter().position(|known| known == unit).unwrap_or(0) as i32));
        }
        DataType::Decimal32(_, scale) | DataType::Decimal64(_, scale) | DataType::Decimal128(_, scale) => {
            counts(cells, 10_f64.powi((*scale).into()))
        }
        _ => cells.fill(f64::NAN),
    }
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        cells.iter_mut().zip(nulls).filter(|(_, is_valid)| !is_valid).for_each(|(cell, _)| *cell = f64::NAN);
    }
}
