//! The names of the axes in netCDF-4, where each dimension is a dataset that HDF5 calls a scale.

use crate::arrays::catalog::{Catalog, Entry};
use crate::arrays::node::Leaf;

const ID: &str = "_Netcdf4Dimid";

/// Names the axes of all arrays, and drops the scales that hold no values.
pub(super) fn name(catalog: &mut Catalog) {
    let scale = |entry: &Entry| {
        let array = entry.array().filter(|array| array.attributes.text("CLASS") == Some("DIMENSION_SCALE"))?;
        Some((entry.name.clone(), array.attributes.number(ID), *array.shape.first()?))
    };
    let scales = Vec::from_iter(catalog.0.iter().filter_map(scale));
    catalog.0.retain_mut(|entry| {
        let Leaf::Numbers(array) = &mut entry.leaf else { return true };
        let (ids, mut names) = (array.attributes.numbers("_Netcdf4Coordinates"), Vec::new());
        for (axis, &length) in array.shape.iter().enumerate() {
            // A dimension of text has no id here, and files from before 2018 give none. Their lengths tell.
            let own = scales.iter().find(|scale| axis == 0 && scale.0 == entry.name);
            let by_id = || scales.iter().find(|scale| scale.1.is_some() && scale.1 == ids.get(axis).copied());
            let by_length =
                || scales.iter().find(|scale| ids.is_empty() && scale.2 == length && !names.contains(&scale.0));
            let name = own.or_else(by_id).or_else(by_length).map(|scale| scale.0.clone());
            names.push(name.unwrap_or_default());
        }
        if names.iter().any(|name| !name.is_empty()) {
            array.dimensions = names;
        }
        !array.attributes.text("NAME").is_some_and(|name| name.starts_with("This is a netCDF dimension but not"))
    });
}
