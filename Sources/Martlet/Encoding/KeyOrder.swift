extension [String] {
    /// Orders by the first bytes as one integer, which is several times faster than comparing strings.
    func sortedIndices() -> [Int] {
        var ranks: [(prefix: UInt64, index: Int)] = []
        ranks.reserveCapacity(count)
        for (index, key) in enumerated() {
            var (prefix, shift): (UInt64, UInt64) = (0, 64)
            for byte in key.utf8 where shift > 0 {
                shift -= 8
                prefix |= UInt64(byte) << shift
            }
            ranks.append((prefix, index))
        }
        // A radix sort, a byte at a time from the last, wins once there are more keys than buckets.
        if count <= 256 { ranks.sort { $0.prefix < $1.prefix } }
        for shift in stride(from: 0, to: count <= 256 ? 0 : 64, by: 8) {
            var starts = [Int](repeating: 0, count: 257)
            for rank in ranks { starts[Int(rank.prefix >> shift & 0xFF) + 1] += 1 }
            if starts.contains(count) { continue }  // Every key has the same byte here.
            for bucket in 1...256 { starts[bucket] += starts[bucket - 1] }
            for rank in ranks {
                let bucket = Int(rank.prefix >> shift & 0xFF)
                ranks[starts[bucket]] = rank
                starts[bucket] += 1
            }
        }
        var start: Int = 0
        while start < count {
            let end: Int = (start..<count).first { ranks[$0].prefix != ranks[start].prefix } ?? count
            if end - start > 1 { ranks[start..<end].sort { self[$0.index] < self[$1.index] } }
            start = end
        }
        return ranks.map(\.index)
    }
}
