extension ModelDraft {
    /// The whole text, with each object's members in the order of their keys' bytes. Of two with one key, the last counts.
    func joined() -> [UInt8] {
        var output: [UInt8] = []
        output.reserveCapacity(bytes.count + 2 * nodes.count)
        var scratch: [Int] = []
        var node: Int = 0
        // The walk goes down by `firstChild`, on by `next` and up by `parent`, so depth costs no stack.
        while true {
            if nodes[node].kind == .object { sortMembers(of: node, using: &scratch) }
            begin(node, in: &output)
            if nodes[node].firstChild != 0 {
                node = nodes[node].firstChild
                continue
            }
            end(node, in: &output)
            while node != 0, nodes[node].next == 0 {
                node = nodes[node].parent
                end(node, in: &output)
            }
            guard node != 0 else { return output }
            output.append(UInt8(ascii: ","))
            node = nodes[node].next
        }
    }

    @inline(__always)
    private func begin(_ index: Int, in output: inout [UInt8]) {
        let node: Node = nodes[index]
        switch node.kind {
        case .text where node.key.upperBound == node.text.lowerBound:
            output += bytes[node.key.lowerBound..<node.text.upperBound]
        case .text, .json:
            if !node.key.isEmpty { output += bytes[node.key] }
            output += bytes[node.text]
        case .array, .object, .blank:
            if !node.key.isEmpty { output += bytes[node.key] }
            output.append(UInt8(ascii: node.kind == .array ? "[" : "{"))
        }
    }

    @inline(__always)
    private func end(_ index: Int, in output: inout [UInt8]) {
        switch nodes[index].kind {
        case .text, .json: break
        case .array: output.append(UInt8(ascii: "]"))
        case .object, .blank: output.append(UInt8(ascii: "}"))
        }
    }

    private func sortMembers(of object: Int, using members: inout [Int]) {
        guard nodes[object].count > 1 else { return }
        members.removeAll(keepingCapacity: true)
        var child: Int = nodes[object].firstChild
        while child != 0 {
            members.append(child)
            child = nodes[child].next
        }
        if nodes[object].hasOddKeys {
            members = sortedByName(members)
        } else {
            // The sort is stable, so equal keys stay in the order in which they were encoded.
            members.sort { precedes($0, $1) }
        }
        var following: Int = 0
        for member in members.reversed() {
            if following != 0, !nodes[object].hasOddKeys, !precedes(member, following) { continue }
            nodes[member].next = following
            following = member
        }
        nodes[object].firstChild = following
    }

    @inline(__always)
    private func precedes(_ first: Int, _ second: Int) -> Bool {
        guard nodes[first].keyPrefix == nodes[second].keyPrefix else {
            return nodes[first].keyPrefix < nodes[second].keyPrefix
        }
        return precedesInFull(first, second)
    }

    /// The closing quote and the colon are left out.
    private func precedesInFull(_ first: Int, _ second: Int) -> Bool {
        bytes[nodes[first].key.dropLast(2)].lexicographicallyPrecedes(bytes[nodes[second].key.dropLast(2)])
    }

    /// Keys that differ only in their Unicode normal form are one key, which keeps its first spelling.
    private func sortedByName(_ members: [Int]) -> [Int] {
        var latest: [String: Int] = [:]
        for member in members {
            if let earlier = latest.updateValue(member, forKey: name(of: member)) {
                nodes[member].key = nodes[earlier].key
            }
        }
        return latest.sorted { $0.key.utf8.lexicographicallyPrecedes($1.key.utf8) }.map(\.value)
    }
}
