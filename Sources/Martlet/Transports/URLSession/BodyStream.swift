import Foundation

/// Request bodies in the form that `URLSession` reads.
enum BodyStream {
    /// A stream whose first read fails.
    static func broken() -> InputStream? { InputStream(fileAtPath: "/") }
}
