import Foundation

// A user's file may have the name that a partial file would get. Our partial files are recognized by their resume
// record, which is written when the file is created.
extension PartialFile {
    private static let lockPoll = Duration.milliseconds(20)

    /// Opens and locks a path that only Martlet uses. It waits while another task or process has the file.
    static func lock(_ path: String) async throws -> File {
        while true {
            let file = try File(path, flags: O_RDWR | O_CREAT | O_NOFOLLOW)
            if try await waitForLock(on: file) { return file }
        }
    }

    /// Opens and locks a path that a user's file may occupy. Nil if a file that is not ours is at that path, or at its
    /// record's path.
    static func claim(_ path: String) async throws -> File? {
        let record = recordPath(for: path)
        while true {
            let created = try? File(path, flags: O_RDWR | O_CREAT | O_EXCL)
            guard let file = created ?? (try? File(path, flags: O_RDWR | O_NOFOLLOW)) else { return nil }
            guard try await waitForLock(on: file) else { continue }
            guard created != nil else { return ResumeRecord(beside: file) == nil ? nil : file }
            if ResumeRecord(contentsOf: record) != nil { unlink(record) }
            // This fails if the name is taken.
            if (try? ResumeRecord().write(beside: file)) != nil { return file }
            unlink(path)
            return nil
        }
    }

    /// Returns false if the last holder has moved or removed the file.
    private static func waitForLock(on file: File) async throws -> Bool {
        while !file.tryLock() { try await Task.sleep(for: lockPoll) }
        return file.isAtItsPath
    }
}
