import Foundation

/// Walks an image file's blocks to its end marker, and finds its size on the way. Linux has no ImageIO.
struct ImageScanner {
    typealias Size = (width: Int, height: Int)

    struct CorruptImage: Error {}

    /// The byte that follows FF.
    private enum JPEGMarker {
        static let prefix: UInt8 = 0xFF
        static let startOfScan: UInt8 = 0xDA
        static let endOfImage: UInt8 = 0xD9

        /// Whether no segment follows: an escaped FF, a temporary marker, a restart, the image's start, or padding.
        static func standsAlone(_ marker: UInt8) -> Bool {
            switch marker {
            case 0x00, 0x01, 0xD0...0xD7, 0xD8, 0xFF: true
            default: false
            }
        }

        /// C4, C8 and CC lie among the frame headers' markers, but mean other things.
        static func startsFrame(_ marker: UInt8) -> Bool {
            (0xC0...0xCF).contains(marker) && ![0xC4, 0xC8, 0xCC].contains(marker)
        }
    }

    private static let pngSignature: [UInt8] = [0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A]
    private static let jpegSignature: [UInt8] = [0xFF, 0xD8, 0xFF]

    let bytes: [UInt8]

    init(_ data: Data) { bytes = Array(data) }

    var format: ResponseImage.Format? {
        if bytes.starts(with: Self.pngSignature) { return .png }
        if bytes.starts(with: Self.jpegSignature) { return .jpeg }
        if has("GIF87a", at: 0) || has("GIF89a", at: 0) { return .gif }
        if has("RIFF", at: 0), has("WEBP", at: 8) { return .webp }
        return heifFormat ?? windowsFormat
    }

    func size(as format: ResponseImage.Format) throws -> Size {
        switch format {
        case .png: try png()
        case .jpeg: try jpeg()
        case .gif: try gif()
        case .webp: try webP()
        case .heic, .avif: try heif()
        case .bmp: try bmp()
        case .ico: try ico()
        }
    }

    /// Each chunk is a length, a type, the data and a checksum. The first, IHDR, starts with the width and height.
    private func png() throws -> Size {
        let chunkOverhead = 12
        let firstChunk = Self.pngSignature.count
        var chunk = firstChunk
        var hasPixels = false
        while !has("IEND", at: chunk + 4) {
            if has("IDAT", at: chunk + 4) { hasPixels = true }
            chunk += try chunkOverhead + checkedLength(bigEndian(at: chunk, count: 4))
        }
        guard has("IHDR", at: firstChunk + 4), hasPixels, chunk + chunkOverhead <= bytes.count else {
            throw CorruptImage()
        }
        let header = firstChunk + 8
        return try (width: bigEndian(at: header, count: 4), height: bigEndian(at: header + 4, count: 4))
    }

    /// Each segment is FF, a marker, and a length that counts itself. The first frame header has the size.
    private func jpeg() throws -> Size {
        var offset = 2
        var hasPixels = false
        var size: Size?
        while true {
            // This also passes over compressed pixels, in which FF is followed only by 00 or a restart marker.
            guard offset < bytes.count, let prefix = bytes[offset...].firstIndex(of: JPEGMarker.prefix) else {
                throw CorruptImage()
            }
            offset = prefix + 1
            let marker: UInt8 = try byte(at: offset)
            if JPEGMarker.standsAlone(marker) { continue }
            if marker == JPEGMarker.endOfImage { break }
            if marker == JPEGMarker.startOfScan { hasPixels = true }
            let segment = offset + 1
            if size == nil, JPEGMarker.startsFrame(marker) {
                size = try (width: bigEndian(at: segment + 5, count: 2), height: bigEndian(at: segment + 3, count: 2))
            }
            // Whole segments are skipped, and with them any thumbnail's own markers.
            offset = try segment + bigEndian(at: segment, count: 2)
        }
        guard let size, hasPixels else { throw CorruptImage() }
        return size
    }

    /// A header with the size is followed by extensions and images, and then a trailer.
    private func gif() throws -> Size {
        let headerLength = 13
        let imageDescriptorLength = 10
        var offset = try headerLength + gifPaletteLength(flagsAt: 10)
        var hasPixels = false
        while true {
            switch try byte(at: offset) {
            case UInt8(ascii: "!"):  // An extension, and its label.
                offset += 2
            case UInt8(ascii: ","):  // An image: its descriptor, its palette, and one byte for the code size.
                offset += try imageDescriptorLength + gifPaletteLength(flagsAt: offset + 9) + 1
                hasPixels = true
            case UInt8(ascii: ";") where hasPixels:  // The trailer.
                return try (width: littleEndian(at: 6, count: 2), height: littleEndian(at: 8, count: 2))
            default: throw CorruptImage()
            }
            // The data follows in blocks that each start with their length. An empty block is the last.
            var blockLength: Int
            repeat {
                blockLength = Int(try byte(at: offset))
                offset += 1 + blockLength
            } while blockLength > 0
        }
    }

    private func gifPaletteLength(flagsAt offset: Int) throws -> Int {
        let flags = Int(try byte(at: offset))
        let hasPalette = flags & 0b1000_0000 != 0
        let colourCount = 2 << (flags & 0b111)
        return hasPalette ? 3 * colourCount : 0
    }

    /// The file is one RIFF chunk that holds others. Each is a type, a length, and data padded to an even length.
    private func webP() throws -> Size {
        let headerLength = 8
        let firstChunk = headerLength + "WEBP".utf8.count
        let end = try headerLength + checkedLength(littleEndian(at: 4, count: 4))
        guard end <= bytes.count else { throw CorruptImage() }
        var chunk = firstChunk
        var hasPixels = false
        while chunk < end {
            let length: Int = try checkedLength(littleEndian(at: chunk + 4, count: 4))
            guard chunk + headerLength + length <= end else { throw CorruptImage() }
            if ["VP8 ", "VP8L", "ANMF"].contains(where: { has($0, at: chunk) }) { hasPixels = true }
            chunk += headerLength + length + length % 2
        }
        guard hasPixels else { throw CorruptImage() }
        return try webPSize(inChunkAt: firstChunk, dataAt: firstChunk + headerLength)
    }

    /// The extended, lossless and lossy formats each store the size differently. The first two store each side minus
    /// one.
    private func webPSize(inChunkAt chunk: Int, dataAt data: Int) throws -> Size {
        let losslessSignature: UInt8 = 0x2F
        let lossyStartCode = 0x9D012A
        let low14Bits = 0x3FFF
        if has("VP8X", at: chunk) {
            let width: Int = try littleEndian(at: data + 4, count: 3)
            let height: Int = try littleEndian(at: data + 7, count: 3)
            return (width + 1, height + 1)
        }
        if has("VP8L", at: chunk), try byte(at: data) == losslessSignature {
            let bits: Int = try littleEndian(at: data + 1, count: 4)
            let width = bits & low14Bits
            let height = (bits >> 14) & low14Bits
            return (width + 1, height + 1)
        }
        guard has("VP8 ", at: chunk), try bigEndian(at: data + 3, count: 3) == lossyStartCode else {
            throw CorruptImage()
        }
        let width = try littleEndian(at: data + 6, count: 2) & low14Bits
        let height = try littleEndian(at: data + 8, count: 2) & low14Bits
        return (width, height)
    }

    func has(_ tag: String, at offset: Int) -> Bool { bytes.dropFirst(offset).starts(with: tag.utf8) }

    /// Refuses a length that the file cannot hold, so that adding it to an offset cannot overflow.
    func checkedLength(_ value: Int) throws -> Int {
        guard (0...bytes.count).contains(value) else { throw CorruptImage() }
        return value
    }

    func byte(at offset: Int) throws -> UInt8 {
        guard offset < bytes.count else { throw CorruptImage() }
        return bytes[offset]
    }

    func bigEndian(at offset: Int, count: Int) throws -> Int {
        try slice(at: offset, count: count).reduce(0) { $0 << 8 | Int($1) }
    }

    func littleEndian(at offset: Int, count: Int) throws -> Int {
        try slice(at: offset, count: count).reversed().reduce(0) { $0 << 8 | Int($1) }
    }

    private func slice(at offset: Int, count: Int) throws -> ArraySlice<UInt8> {
        guard offset + count <= bytes.count else { throw CorruptImage() }
        return bytes[offset..<offset + count]
    }
}
