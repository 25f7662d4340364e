//! Arrow's own format, which is also Feather. A file ends in a list of its batches, and a stream has none.

use crate::disk::Disk;
use crate::error::Problem;
use crate::guard::guarded;
use crate::series::columns::Columns;
use crate::series::options::SeriesOptions;
use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{FileDecoder, StreamDecoder, read_footer_length};
use arrow_ipc::{Block, root_as_footer, root_as_message};
use std::error::Error;
use std::sync::Arc;

type Outcome<T> = Result<T, Box<dyn Error>>;

pub(crate) fn columns(disk: &Disk, options: &SeriesOptions) -> Result<Columns, Problem> {
    let bytes = disk.map()?;
    if !bytes.starts_with(b"ARROW1") {
        return stream(bytes.into(), options);
    }
    let (footer, schema, rows) = guarded("the Arrow footer", || -> Outcome<_> {
        let (rest, trailer) = bytes.split_last_chunk().ok_or("it is missing")?;
        let start = rest.len().checked_sub(read_footer_length(*trailer)?).ok_or("it is longer than the file")?;
        let footer = root_as_footer(&rest[start..]).map_err(|cause| cause.to_string())?;
        let schema = Arc::new(try_fb_to_schema(footer.schema().ok_or("it has no schema")?)?);
        let rows =
            footer.recordBatches().into_iter().flatten().map(|block| rows(disk, block)).sum::<Outcome<usize>>()?;
        Ok((footer, schema, rows))
    })?;
    let batches = |places: &[usize], take: &mut dyn FnMut(RecordBatch)| {
        let mut read = || -> Outcome<()> {
            let bytes = Buffer::from(disk.map()?);
            let part = |block: &Block| {
                bytes.slice_with_length(
                    block.offset() as usize,
                    block.metaDataLength() as usize + block.bodyLength() as usize,
                )
            };
            let mut decoder = FileDecoder::new(schema.clone(), footer.version()).with_projection(places.to_vec());
            footer
                .dictionaries()
                .into_iter()
                .flatten()
                .try_for_each(|block| decoder.read_dictionary(block, &part(block)))?;
            for block in footer.recordBatches().into_iter().flatten() {
                decoder.read_record_batch(block, &part(block))?.into_iter().for_each(&mut *take);
            }
            Ok(())
        };
        read().map_err(|cause| cause.to_string())
    };
    super::columns(&schema, rows, &batches, options)
}

/// Of one batch. The library allocates what a packed buffer claims in its first eight bytes, so that is checked too.
fn rows(disk: &Disk, block: &Block) -> Outcome<usize> {
    let header = disk.read(block.offset() as u64, block.metaDataLength() as usize)?;
    // Its length comes first, and before that a mark since version 0.15.
    let message = header.strip_prefix(&[0xff; 4]).unwrap_or(&header).get(4..).ok_or("a batch has no header")?;
    let batch = root_as_message(message)
        .map_err(|cause| cause.to_string())?
        .header_as_record_batch()
        .ok_or("a batch is missing")?;
    let packed = batch.compression().and(batch.buffers()).into_iter().flatten().filter(|buffer| buffer.length() >= 8);
    for buffer in packed {
        let claim = disk.read(block.offset() as u64 + header.len() as u64 + buffer.offset() as u64, 8)?;
        let claim = i64::from_le_bytes(claim[..].try_into()?).max(0) as usize;
        crate::memory::probe(crate::limits::UNPACKED_BYTES.check(claim)?)?;
    }
    Ok(crate::limits::ROWS.check(batch.length() as usize)?)
}

fn stream(mut bytes: Buffer, options: &SeriesOptions) -> Result<Columns, Problem> {
    let (mut decoder, mut all) = (StreamDecoder::new(), Vec::new());
    guarded("the Arrow stream", || {
        while !bytes.is_empty() {
            all.extend(decoder.decode(&mut bytes)?);
        }
        decoder.finish()
    })?;
    let schema = decoder.schema().ok_or_else(|| Problem::corrupt("the Arrow stream", "it has no schema"))?;
    let batches = |places: &[usize], take: &mut dyn FnMut(RecordBatch)| {
        all.iter().try_for_each(|batch| batch.project(places).map(&mut *take)).map_err(|cause| cause.to_string())
    };
    super::columns(&schema, all.iter().map(RecordBatch::num_rows).sum(), &batches, options)
}
