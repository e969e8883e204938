/// BMP and ICO, whose numbers are little-endian.
extension ImageScanner {
    /// The length of a BMP's second header gives its version. Length 12 is OS/2's version, with 16-bit sizes.
    private static let bitmapHeaderLengths: [Int] = [12, 16, 40, 52, 56, 64, 108, 124]
    private static let bitmapHeader = 14

    var windowsFormat: ResponseImage.Format? {
        if bytes.starts(with: [0, 0, 1, 0]) { return .ico }
        // Text can start with "BM" too.
        guard has("BM", at: 0), let length = try? littleEndian(at: Self.bitmapHeader, count: 4) else { return nil }
        return Self.bitmapHeaderLengths.contains(length) ? .bmp : nil
    }

    /// The first header says where the pixels start. They are rows padded to four bytes, unless they are compressed.
    func bmp() throws -> Size {
        let header = Self.bitmapHeader
        let headerLength: Int = try littleEndian(at: header, count: 4)
        let fieldLength = headerLength == 12 ? 2 : 4
        func signed(at offset: Int) throws -> Int64 {
            Int64(Int32(truncatingIfNeeded: try littleEndian(at: offset, count: fieldLength)))
        }
        let width: Int64 = try signed(at: header + 4)
        // A negative height means that the top row comes first.
        let height: Int64 = try abs(signed(at: header + 4 + fieldLength))
        let bitsPerPixel = Int64(try littleEndian(at: header + 6 + 2 * fieldLength, count: 2))
        let compression = headerLength < 40 ? 0 : try littleEndian(at: header + 16, count: 4)
        let isPlain = [0, 3, 6].contains(compression)

        let room = Int64(bytes.count - (try checkedLength(littleEndian(at: 10, count: 4))))
        let rowLength = (width * bitsPerPixel + 31) / 32 * 4
        let isWhole: Bool =
            if isPlain {
                rowLength > 0 && height <= room / rowLength
            } else {
                try room > 0 && checkedLength(littleEndian(at: header + 20, count: 4)) <= room
            }
        guard isWhole else { throw CorruptImage() }
        return (Int(clamping: width), Int(clamping: height))
    }

    /// A count is followed by an entry for each image, with its size and its place in the file.
    func ico() throws -> Size {
        let entryLength = 16
        var largest: Size = (0, 0)
        for index in try 0..<littleEndian(at: 4, count: 2) {
            let entry = 6 + index * entryLength
            let length: Int = try checkedLength(littleEndian(at: entry + 8, count: 4))
            let start: Int = try checkedLength(littleEndian(at: entry + 12, count: 4))
            guard length > 0, length <= bytes.count - start else { throw CorruptImage() }
            let size = try iconSize(entry: entry, image: start)
            if size > largest { largest = size }
        }
        return largest
    }

    /// An entry has one byte for each side, where 0 means 256. Only an embedded PNG can be larger, so its own header is
    /// read.
    private func iconSize(entry: Int, image: Int) throws -> Size {
        if has("IHDR", at: image + 12) {
            return try (bigEndian(at: image + 16, count: 4), bigEndian(at: image + 20, count: 4))
        }
        let width = Int(try byte(at: entry))
        let height = Int(try byte(at: entry + 1))
        return (width == 0 ? 256 : width, height == 0 ? 256 : height)
    }
}
