//! Joins logs with their rows in groups, in one reading and in little memory.

use super::{read_log, replace};
use crate::Result;
use crate::error::InFile;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Writes the rows of all `logs` to `out`, sorted by their groups and otherwise in order. A row with no group is
/// left out.
pub fn write_grouped<T: Serialize + DeserializeOwned, G: Ord>(
    logs: &[PathBuf],
    out: &Path,
    group_of: impl Fn(&T) -> Option<G>,
) -> Result<()> {
    // The rows wait beside `out`, since the usual place for temporary files may be small.
    let mut waiting = tempfile::tempfile_in(out.parent().unwrap_or(Path::new("."))).in_file(out)?;
    let (mut stretches, mut header) = (BTreeMap::<G, Vec<Range<u64>>>::new(), Vec::new());
    for log in logs {
        let mut rows = read_log::<T>(log)?.peekable();
        while let Some(first) = rows.next().transpose()? {
            let Some(group) = group_of(&first) else { continue };
            if header.is_empty() {
                csv::Writer::from_writer(&mut header).serialize(&first).in_file(out)?;
                header.truncate(
                    header.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1),
                );
            }
            let start = waiting.stream_position().in_file(out)?;
            let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(&mut waiting);
            writer.serialize(first).in_file(out)?;
            while let Some(row) = rows
                .next_if(|row| row.as_ref().is_ok_and(|row| group_of(row).as_ref() == Some(&group)))
            {
                writer.serialize(row?).in_file(out)?;
            }
            let end = writer
                .into_inner()
                .map_err(|error| error.into_error())
                .in_file(out)?
                .stream_position()
                .in_file(out)?;
            stretches.entry(group).or_default().push(start..end);
        }
    }
    replace(out, |file| {
        file.write_all(&header)?;
        stretches.values().flatten().try_for_each(|Range { start, end }| {
            waiting.seek(SeekFrom::Start(*start))?;
            io::copy(&mut Read::take(&mut waiting, end - start), file).map(drop)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize, serde::Deserialize)]
    struct Row {
        group: u32,
        name: String,
    }

    #[test]
    fn rows_come_by_group_and_keep_their_order_within_one() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second, out] = ["first", "second", "out"].map(|name| folder.path().join(name));
        std::fs::write(&first, "group,name\n2,a\n1,b\n0,c\n1,d\n2,e\n").unwrap();
        std::fs::write(&second, "name,group\nf,1\ng,2\n").unwrap();
        write_grouped(&[first, second], &out, |row: &Row| (row.group > 0).then_some(row.group))
            .unwrap();
        let expected = "group,name\n1,b\n1,d\n1,f\n2,a\n2,e\n2,g\n";
        assert_eq!(std::fs::read_to_string(out).unwrap(), expected);
    }
}
