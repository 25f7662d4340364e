//! The classic formats of netCDF. A variable's numbers lie side by side, or a record apart along an unlimited axis.

use super::array::{Array, count, strides};
use super::catalog::Catalog;
use super::encoding::{Attribute, Attributes};
use super::flat::Flat;
use super::node::Node;
use super::scalar::{Kind, Scalar};
use crate::disk::{Disk, Store};
use crate::error::{Problem, quote};
use crate::guard::guarded;
use crate::limits;
use netcdf_reader::classic::{data::compute_record_stride, header::parse_header};
use netcdf_reader::{NcAttrValue, NcFormat, NcType, NcVariable};

pub(crate) fn catalog(disk: Disk) -> Result<Catalog, Problem> {
    let bytes = disk.map()?;
    let format = match bytes[3] {
        1 => NcFormat::Classic,
        2 => NcFormat::Offset64,
        _ => NcFormat::Cdf5,
    };
    let header = guarded("the netCDF header", || parse_header(&bytes, format))?;
    let record_bytes = guarded("the netCDF header", || compute_record_stride(&header.variables))? as usize;
    let named = |variable: &NcVariable| Ok((variable.name.clone(), node(variable, record_bytes, &disk)?));
    Ok(Catalog::new(header.variables.iter().map(named).collect::<Result<_, Problem>>()?, '/'))
}

fn node(variable: &NcVariable, record_bytes: usize, disk: &Disk) -> Result<Node, Problem> {
    let kind = match variable.dtype {
        NcType::Float | NcType::Double => Kind::Float,
        NcType::Byte | NcType::Short | NcType::Int | NcType::Int64 => Kind::Signed,
        _ => Kind::Unsigned,
    };
    let Some(scalar) = variable.dtype.size().ok().and_then(|size| Scalar::new(kind, size, true)) else {
        return Ok(Node::unreadable("values of an unknown type"));
    };
    let shape = Vec::from_iter(variable.dimensions.iter().map(|dimension| dimension.size as usize));
    let mut strides = Vec::from_iter(strides(&shape, false).iter().map(|stride| stride.saturating_mul(scalar.size)));
    strides.iter_mut().take(variable.is_record_var.into()).for_each(|stride| *stride = record_bytes);
    let reach = shape.iter().zip(&strides).map(|(length, stride)| length.saturating_sub(1).saturating_mul(*stride));
    if count(&shape) > 0 {
        disk.holds(
            variable.data_offset,
            reach.fold(scalar.size, usize::saturating_add) as u64,
            &quote(&variable.name),
        )?;
    }
    let flat = Flat { store: Store::File(disk.clone()).into(), start: variable.data_offset, scalar, strides };
    let mut array = Array::tiled(shape, false, flat.tiles(false));
    if variable.dtype == NcType::Char {
        let width = array.shape.last().map_or(1, |&width| width.max(1));
        if array.count() / width > limits::VARIABLES.most {
            return Ok(Node::unreadable("a long list of texts"));
        }
        let text =
            |units: &[f64]| String::from_utf8_lossy(&Vec::from_iter(units.iter().map(|&unit| unit as u8))).into_owned();
        return Ok(Node::texts(array.values()?.chunks(width).map(text)));
    }
    let attribute = |value: &NcAttrValue| match value {
        NcAttrValue::Floats(_) | NcAttrValue::Doubles(_) => value.as_f64_vec().map(Attribute::Floats),
        _ => value.as_string().map(Attribute::Text).or_else(|| value.as_f64_vec().map(Attribute::Whole)),
    };
    let attributes = variable.attributes.iter().filter_map(|one| Some((one.name.clone(), attribute(&one.value)?)));
    array.attributes = Attributes(attributes.collect());
    array.attributes.complete_for_netcdf(scalar);
    array.dimensions = variable.dimensions.iter().map(|dimension| dimension.name.clone()).collect();
    Ok(array.into())
}
