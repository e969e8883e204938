import Foundation

/// An open file. `FileHandle` cannot lock, set a mode or read into a buffer, and its errors hide the cause.
package final class File: Sendable {
    /// What identifies one version of one file.
    package struct Status: Equatable, Sendable {
        package let size: Int64
        let modified: Double
        let inode: UInt64
        let mode: mode_t

        var isRegular: Bool { mode & S_IFMT == S_IFREG }

        fileprivate init(_ raw: stat) {
            #if canImport(Darwin)
                let time: timespec = raw.st_mtimespec
            #else
                let time: timespec = raw.st_mtim
            #endif
            size = Int64(raw.st_size)
            inode = UInt64(raw.st_ino)
            mode = raw.st_mode
            modified = Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
        }

        package init?(path: String) {
            var raw = stat()
            guard stat(path, &raw) == 0 else { return nil }
            self.init(raw)
        }
    }

    let path: String
    private let descriptor: Int32

    init(_ path: String, flags: Int32, mode: mode_t = 0o666) throws {
        // Without O_NONBLOCK, opening a named pipe would wait for ever.
        let descriptor: Int32 = open(path, flags | O_CLOEXEC | O_NONBLOCK, mode)
        guard descriptor >= 0 else { throw Self.failure("open", path) }
        self.path = path
        self.descriptor = descriptor
    }

    deinit { close(descriptor) }

    /// The path of a file URL that a caller gave.
    static func path(of url: URL) throws -> String {
        // The system would end the path at a NUL, and so open another file.
        let hasNUL = url.absoluteString.contains("%00") || url.path.utf8.contains(0)
        guard url.isFileURL, !url.path.isEmpty, !hasNUL else {
            throw Problem(.badInput, "A file must be given as a file URL, such as URL(fileURLWithPath:) makes")
        }
        return url.path
    }

    /// The error for the system call that has just failed.
    static func failure(_ action: String, _ path: String, kind: Problem.Kind = .file) -> Problem {
        let cause: String = Descriptors.explain(errno)
        return Problem(kind, "Cannot \(action) \(path.printable): \(cause)")
    }

    func status() throws -> Status {
        var raw = stat()
        guard fstat(descriptor, &raw) == 0 else { throw Self.failure("examine", path) }
        return Status(raw)
    }

    /// False once the file has been moved, removed or replaced.
    var isAtItsPath: Bool { Status(path: path).map { $0.inode == (try? status().inode) } ?? false }

    /// Returns how many bytes were read; zero at the end.
    func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int64) throws -> Int {
        try retrying("read") { pread(descriptor, buffer.baseAddress, buffer.count, off_t(offset)) }
    }

    /// Tries to read a byte, because some files report a size of zero and still have content.
    func isEmpty() throws -> Bool {
        try withUnsafeTemporaryAllocation(byteCount: 1, alignment: 1) { try read(into: $0, at: 0) == 0 }
    }

    @inline(never)
    func contents(upTo limit: Int) throws -> Data {
        var data = Data(count: min(Int(clamping: try status().size), limit))
        var done = 0
        while done < data.count {
            let count: Int = try data.withUnsafeMutableBytes {
                try read(into: .init(rebasing: $0[done...]), at: Int64(done))
            }
            guard count > 0 else { break }
            done += count
        }
        data.count = done
        return data
    }

    func write(_ bytes: UnsafeRawBufferPointer, at offset: Int64) throws {
        var done = 0
        while done < bytes.count, let start = bytes.baseAddress {
            done += try retrying("write") {
                pwrite(descriptor, start + done, bytes.count - done, off_t(offset) + off_t(done))
            }
        }
    }

    func truncate(to size: Int64) throws { _ = try retrying("truncate") { Int(ftruncate(descriptor, off_t(size))) } }

    /// Waits until the bytes are on the device. A file system that does not support `fsync` counts as success.
    func flush() throws {
        _ = try retrying("flush") { fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP ? 0 : -1 }
    }

    func setMode(_ mode: mode_t) { _ = fchmod(descriptor, mode) }

    /// Returns false while the file is locked through another descriptor. On a file system that has no locks, it
    /// returns true.
    func tryLock() -> Bool { flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK }

    func unlock() { _ = flock(descriptor, LOCK_UN) }

    /// Repeats a system call for as long as signals interrupt it.
    private func retrying(_ action: String, _ call: () -> Int) throws -> Int {
        while true {
            let result: Int = call()
            if result >= 0 { return result }
            guard errno == EINTR else { throw Self.failure(action, path) }
        }
    }
}
