import Foundation

/// Walks an image file's blocks to its end marker, and finds its size on the way. Linux has no ImageIO.
struct ImageScanner {
    typealias Size = (width: Int, height: Int)

    private struct Damaged: Error {}

    private let bytes: [UInt8]

    init(_ data: Data) { bytes = Array(data) }

    var format: ResponseImage.Format? {
        if bytes.starts(with: [0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A]) { return .png }
        if bytes.starts(with: [0xFF, 0xD8, 0xFF]) { return .jpeg }
        if has("GIF87a", at: 0) || has("GIF89a", at: 0) { return .gif }
        return has("RIFF", at: 0) && has("WEBP", at: 8) ? .webp : nil
    }

    func size(as format: ResponseImage.Format) throws -> Size {
        switch format {
        case .png: try png()
        case .jpeg: try jpeg()
        case .gif: try gif()
        case .webp: try webP()
        }
    }

    private func png() throws -> Size {
        var (offset, hasPixels): (Int, Bool) = (8, false)
        while !has("IEND", at: offset + 4) {
            hasPixels = hasPixels || has("IDAT", at: offset + 4)
            offset += try 12 + length(big(offset, 4))
        }
        guard has("IHDR", at: 12), hasPixels, offset + 12 <= bytes.count else { throw Damaged() }
        return (try big(16, 4), try big(20, 4))
    }

    private func jpeg() throws -> Size {
        var (offset, hasPixels): (Int, Bool) = (2, false)
        var size: Size?
        while true {
            // This also passes over compressed pixels, in which FF is followed only by 00 or a restart marker.
            guard offset < bytes.count, let mark = bytes[offset...].firstIndex(of: 0xFF) else { throw Damaged() }
            let marker: Int = try big(mark + 1, 1)
            offset = mark + 1
            switch marker {
            case 0x00, 0x01, 0xD0...0xD8, 0xFF: continue
            case 0xD9:
                guard let size, hasPixels else { throw Damaged() }
                return size
            case 0xC0...0xC3, 0xC5...0xC7, 0xC9...0xCB, 0xCD...0xCF:
                size = try size ?? (big(mark + 7, 2), big(mark + 5, 2))
            case 0xDA: hasPixels = true
            default: break
            }
            // Whole segments are skipped, and with them any thumbnail's own markers.
            offset = try mark + 2 + big(mark + 2, 2)
        }
    }

    private func gif() throws -> Size {
        func palette(_ flags: Int) -> Int { flags & 0x80 == 0 ? 0 : 3 << (flags & 7 + 1) }
        var (offset, hasPixels): (Int, Bool) = (try 13 + palette(big(10, 1)), false)
        while true {
            switch try big(offset, 1) {
            case 0x21: offset += 2
            case 0x2C: (offset, hasPixels) = (try offset + 11 + palette(big(offset + 9, 1)), true)
            case 0x3B where hasPixels: return (try little(6, 2), try little(8, 2))
            default: throw Damaged()
            }
            while case let count = try big(offset, 1), count > 0 { offset += count + 1 }
            offset += 1
        }
    }

    private func webP() throws -> Size {
        let end: Int = try 8 + length(little(4, 4))
        var (offset, hasPixels): (Int, Bool) = (12, false)
        while offset < end {
            let count: Int = try length(little(offset + 4, 4))
            guard offset + 8 + count <= min(end, bytes.count) else { throw Damaged() }
            hasPixels = hasPixels || ["VP8 ", "VP8L", "ANMF"].contains { has($0, at: offset) }
            offset += 8 + count + count % 2
        }
        guard hasPixels, end <= bytes.count else { throw Damaged() }
        if has("VP8X", at: 12) { return (try little(24, 3) + 1, try little(27, 3) + 1) }
        if has("VP8L", at: 12), try big(20, 1) == 0x2F {
            return (try little(21, 2) & 0x3FFF + 1, try little(22, 3) >> 6 & 0x3FFF + 1)
        }
        guard has("VP8 ", at: 12), try big(23, 3) == 0x9D012A else { throw Damaged() }
        return (try little(26, 2) & 0x3FFF, try little(28, 2) & 0x3FFF)
    }

    private func has(_ tag: String, at offset: Int) -> Bool { bytes.dropFirst(offset).starts(with: tag.utf8) }

    private func length(_ value: Int) throws -> Int {
        guard (0...bytes.count).contains(value) else { throw Damaged() }
        return value
    }

    private func big(_ offset: Int, _ count: Int) throws -> Int {
        try run(offset, count).reduce(0) { $0 << 8 | Int($1) }
    }

    private func little(_ offset: Int, _ count: Int) throws -> Int {
        try run(offset, count).reversed().reduce(0) { $0 << 8 | Int($1) }
    }

    private func run(_ offset: Int, _ count: Int) throws -> ArraySlice<UInt8> {
        guard offset + count <= bytes.count else { throw Damaged() }
        return bytes[offset..<offset + count]
    }
}
