use crate::disk::Disk;
use crate::error::Problem;
use crate::guard::guarded;
use crate::series::columns::Columns;
use crate::series::options::SeriesOptions;
use arrow_array::RecordBatch;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};

const BATCH_ROWS: usize = 1 << 14;

pub(crate) fn columns(disk: &Disk, options: &SeriesOptions) -> Result<Columns, Problem> {
    let bytes = disk.map()?;
    let footer = guarded("the Parquet footer", || ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new()))?;
    let rows = footer.metadata().file_metadata().num_rows();
    let grouped = footer.metadata().row_groups().iter().fold(0, |sum: i64, group| sum.saturating_add(group.num_rows()));
    if rows != grouped || rows < 0 {
        return Err(Problem::corrupt("the Parquet footer", format!("it claims {rows} rows, and its groups {grouped}")));
    }
    let batches = |places: &[usize], take: &mut dyn FnMut(RecordBatch)| {
        let bytes = disk.map().map_err(|cause| cause.to_string())?;
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, footer.clone());
        let mask = ProjectionMask::roots(footer.parquet_schema(), places.iter().copied());
        let mut reader =
            reader.with_projection(mask).with_batch_size(BATCH_ROWS).build().map_err(|cause| cause.to_string())?;
        reader.try_for_each(|batch| batch.map(&mut *take)).map_err(|cause| cause.to_string())
    };
    super::columns(footer.schema(), rows as usize, &batches, options)
}
