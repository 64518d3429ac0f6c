//! Reads a file only if it is within a size limit.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, SeekFrom},
    path::Path,
};

use futures_lite::{AsyncReadExt, AsyncSeekExt};

/// The most bytes that one kind of file can have.
///
/// A file whose size is known is refused before any of it is read. A pipe or a device is refused as
/// soon as it has given too much. Either way the error has the kind [`ErrorKind::FileTooLarge`].
#[derive(Clone, Copy, Debug)]
pub struct SizeLimit {
    /// The kind of file, as the subject of a sentence: "a config file".
    subject: &'static str,
    bytes: u64,
}

impl SizeLimit {
    /// The limit for the RON files of the asset folder.
    pub const CONFIG: Self = Self::new("a config file", 1 << 20);
    /// The limit for a rule's `.wasm` or `.wat` file.
    pub const MODULE: Self = Self::new("a module", 1 << 20);

    /// A limit whose error says that `subject` can have at most this many bytes.
    pub const fn new(subject: &'static str, bytes: u64) -> Self {
        Self { subject, bytes }
    }

    /// The most bytes that are allowed.
    pub const fn bytes(self) -> u64 {
        self.bytes
    }

    /// Fails if `size` is over the limit.
    pub fn check(self, size: u64) -> io::Result<()> {
        let Self { subject, bytes } = self;
        if size > bytes {
            let message = format!("{subject} can have at most {bytes} bytes");
            return Err(io::Error::new(ErrorKind::FileTooLarge, message));
        }
        Ok(())
    }

    /// Reads a whole file.
    pub fn read(self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(path)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Opens a file that is to be read in parts.
    pub fn open(self, path: &Path) -> io::Result<impl Read + use<>> {
        let file = File::open(path)?;
        self.check(file.metadata()?.len())?;
        Ok(self.wrap(file))
    }

    /// Makes `source` fail once it has given more than the limit.
    pub fn wrap<R: Read>(self, source: R) -> impl Read + use<R> {
        LimitedReader {
            source,
            limit: self,
            bytes_read: 0,
        }
    }

    /// Reads a whole asset.
    pub(crate) async fn read_asset(
        self,
        reader: &mut dyn bevy_asset::io::Reader,
    ) -> io::Result<Vec<u8>> {
        // Bevy's readers tell their size only by seeking, which a pipe cannot do.
        if let Ok(file) = reader.seekable()
            && let Ok(size) = file.seek(SeekFrom::End(0)).await
        {
            self.check(size)?;
            file.seek(SeekFrom::Start(0)).await?;
        }
        let mut bytes = Vec::new();
        reader.take(self.bytes + 1).read_to_end(&mut bytes).await?;
        self.check(bytes.len() as u64)?;
        Ok(bytes)
    }
}

/// Unlike [`io::Take`], this fails at the limit, so a part of a file cannot pass for the whole.
struct LimitedReader<R> {
    source: R,
    limit: SizeLimit,
    bytes_read: u64,
}

impl<R: Read> Read for LimitedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.bytes_read += count as u64;
        self.limit.check(self.bytes_read)?;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use bevy_asset::io::VecReader;
    use futures_lite::future::block_on;

    use super::*;

    const LIMIT: SizeLimit = SizeLimit::new("a note", 4);

    #[test]
    fn a_file_over_the_limit_is_refused_when_it_is_opened() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "four").unwrap();
        assert_eq!(LIMIT.read(file.path()).unwrap(), b"four");
        std::fs::write(&file, "five!").unwrap();
        let error = LIMIT.open(file.path()).err().unwrap();
        assert_eq!(error.to_string(), "a note can have at most 4 bytes");
    }

    #[test]
    fn an_endless_source_is_refused() {
        let result = LIMIT.wrap(io::repeat(0)).read_to_end(&mut Vec::new());
        assert_eq!(result.unwrap_err().kind(), ErrorKind::FileTooLarge);
    }

    #[test]
    fn an_asset_is_read_whole_or_refused() {
        let read = |text: &str| block_on(LIMIT.read_asset(&mut VecReader::new(text.into())));
        assert_eq!(read("four").unwrap(), b"four");
        assert_eq!(read("five!").unwrap_err().kind(), ErrorKind::FileTooLarge);
    }
}
