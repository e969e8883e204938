import Foundation

/// An image file that is known to be whole. Its pixels are not decoded.
public struct ResponseImage: Sendable, Hashable {
    /// A file format, known by the file's bytes.
    #if hasAttribute(nonexhaustive)
        @nonexhaustive
    #endif
    public enum Format: String, Sendable {
        /// PNG, animated or not.
        case png
        /// JPEG, baseline or progressive.
        case jpeg
        /// GIF.
        case gif
        /// WebP: lossy, lossless or extended.
        case webp
        /// HEIC, as an iPhone's camera writes it.
        case heic
        /// AVIF, animated or not.
        case avif
        /// A Windows bitmap.
        case bmp
        /// A Windows icon, such as a favicon. The size is that of its largest image.
        case ico
    }

    /// The format, whatever the content type said.
    public let format: Format
    /// The width in pixels, before any rotation that the file asks for.
    public let width: Int
    /// The height in pixels, before any rotation that the file asks for.
    public let height: Int
    /// The file's bytes.
    public let data: Data

    /// Reads a file's structure from start to end.
    ///
    /// - Throws: A ``ServiceError`` of kind `decoding` if it is in no known ``Format``, or is cut short.
    public init(data: Data) throws {
        let scanner = ImageScanner(data)
        guard let format = scanner.format else {
            throw ServiceError(.decoding, "The body is not a PNG, JPEG, GIF or WebP image, nor HEIC, AVIF, BMP or ICO")
        }
        guard let (width, height) = try? scanner.size(as: format), width > 0, height > 0 else {
            throw ServiceError(.decoding, "The \(format.rawValue.uppercased()) image is cut short or damaged")
        }
        self.format = format
        self.width = width
        self.height = height
        self.data = data
    }
}

extension Response {
    /// The body as an image. A body that is not a whole image is also removed from the cache.
    public func image() throws -> ResponseImage {
        do {
            return try parse { try ResponseImage(data: data) }
        } catch {
            removeFromCache()
            throw error
        }
    }
}
