/// HEIC and AVIF share a container, HEIF (ISO/IEC 23008-12): nested boxes that each start with a length and a type.
extension ImageScanner {
    private struct Box {
        let type: String
        let content: Range<Int>
    }

    /// Reads the big-endian numbers of one box in turn.
    private struct FieldReader {
        let scanner: ImageScanner
        var rest: Range<Int>

        mutating func next(_ count: Int) throws -> Int {
            guard count <= rest.count else { throw CorruptImage() }
            defer { rest = rest.dropFirst(count) }
            return try scanner.bigEndian(at: rest.lowerBound, count: count)
        }
    }

    /// Many boxes start with one byte of version and three of flags.
    private static let versionAndFlags = 4

    /// The first box lists brands: the main one, a version, and those that the file is compatible with.
    var heifFormat: ResponseImage.Format? {
        guard has("ftyp", at: 4), let length = try? checkedLength(bigEndian(at: 0, count: 4)) else { return nil }
        for brand in stride(from: 8, to: length, by: 4) {
            if has("avif", at: brand) || has("avis", at: brand) { return .avif }
            if ["heic", "heix", "heim", "heis", "hevc", "hevx"].contains(where: { has($0, at: brand) }) {
                return .heic
            }
        }
        return nil
    }

    /// A file holds items, such as tiles and thumbnails. The image's size is a property of the primary item.
    func heif() throws -> Size {
        let meta: Range<Int> = try content(of: "meta", in: boxes(in: bytes.indices))
        let tables = try boxes(in: meta.dropFirst(Self.versionAndFlags))
        try checkLocations(content(of: "iloc", in: tables))
        let properties: [Box] = try properties(ofItem: primaryItem(content(of: "pitm", in: tables)), in: tables)
        // An encoder pads a picture to whole blocks, and then crops it by this box, whose sizes are fractions.
        if let crop = try? content(of: "clap", in: properties) {
            var fields = FieldReader(scanner: self, rest: crop)
            let width = try fields.next(4) / max(fields.next(4), 1)
            let height = try fields.next(4) / max(fields.next(4), 1)
            return (width, height)
        }
        var fields = FieldReader(
            scanner: self, rest: try content(of: "ispe", in: properties).dropFirst(Self.versionAndFlags))
        return try (width: fields.next(4), height: fields.next(4))
    }

    private func boxes(in range: Range<Int>) throws -> [Box] {
        let headerLength = 8
        var found: [Box] = []
        var rest = range
        while rest.count >= headerLength {
            var fields = FieldReader(scanner: self, rest: rest)
            var length: Int = try fields.next(4)
            let type = String(latin1: bytes[fields.rest.prefix(4)])
            _ = try fields.next(4)
            // 1 means that the length follows in eight bytes, and 0 that the box runs to the end.
            if length == 1 { length = try fields.next(8) } else if length == 0 { length = rest.count }
            guard (rest.count - fields.rest.count...rest.count).contains(length) else {
                // Some cameras put data of their own after the pixels.
                if found.contains(where: { $0.type == "mdat" }), type != "mdat", type != "moov" { break }
                throw CorruptImage()
            }
            found.append(Box(type: type, content: fields.rest.lowerBound..<rest.lowerBound + length))
            rest = rest.dropFirst(length)
        }
        return found
    }

    private func content(of type: String, in boxes: [Box]) throws -> Range<Int> {
        guard let box = boxes.first(where: { $0.type == type }) else { throw CorruptImage() }
        return box.content
    }

    private func primaryItem(_ table: Range<Int>) throws -> Int {
        var fields = FieldReader(scanner: self, rest: table)
        let version: Int = try fields.next(1)
        _ = try fields.next(3)
        return try fields.next(version == 0 ? 2 : 4)
    }

    /// The `ipco` box holds all the properties, and `ipma` lists each item's properties by number, from 1.
    private func properties(ofItem wanted: Int, in tables: [Box]) throws -> [Box] {
        let parts = try boxes(in: content(of: "iprp", in: tables))
        let all = try boxes(in: content(of: "ipco", in: parts))
        var found: [Box] = []
        for list in parts where list.type == "ipma" {
            var fields = FieldReader(scanner: self, rest: list.content)
            let version: Int = try fields.next(1)
            let hasLongNumbers = try fields.next(3) & 1 == 1
            for _ in try 0..<checkedLength(fields.next(4)) {
                let item: Int = try fields.next(version == 0 ? 2 : 4)
                for _ in try 0..<fields.next(1) {
                    // The top bit says whether a reader must understand the property.
                    let number = try hasLongNumbers ? fields.next(2) & 0x7FFF : fields.next(1) & 0x7F
                    if item == wanted, all.indices.contains(number - 1) { found.append(all[number - 1]) }
                }
            }
        }
        return found
    }

    /// Checks that the file holds all of each item's bytes. The table says how wide its own numbers are.
    private func checkLocations(_ table: Range<Int>) throws {
        var fields = FieldReader(scanner: self, rest: table)
        let version: Int = try fields.next(1)
        _ = try fields.next(3)
        let widths: Int = try fields.next(2)
        let offsetWidth = widths >> 12
        let lengthWidth = widths >> 8 & 0xF
        let baseWidth = widths >> 4 & 0xF
        let indexWidth = version == 0 ? 0 : widths & 0xF
        let idWidth = version < 2 ? 2 : 4
        for _ in try 0..<checkedLength(fields.next(idWidth)) {
            _ = try fields.next(idWidth)
            // Skip the construction method and the data reference index.
            _ = try fields.next(version == 0 ? 2 : 4)
            let base: Int = try checkedLength(fields.next(baseWidth))
            let extentCount: Int = try fields.next(2)
            // If extents take no bytes in the table, they are all the same, so only the first is checked.
            for _ in 0..<min(extentCount, indexWidth + offsetWidth + lengthWidth == 0 ? 1 : .max) {
                _ = try fields.next(indexWidth)
                let start: Int = try checkedLength(base + checkedLength(fields.next(offsetWidth)))
                guard try checkedLength(fields.next(lengthWidth)) <= bytes.count - start else { throw CorruptImage() }
            }
        }
    }
}
