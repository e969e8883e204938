import Foundation

extension EncodingTree {
    /// The whole text, with each object's members sorted by their keys' bytes. If a key is repeated, the last member
    /// wins.
    func joined() throws -> Data {
        var output = JSONOutput()
        // Each node adds at most a comma and two brackets.
        try output.buffer.reserve(bytes.count + 3 * nodes.count)
        sortAllMembers()
        let nodes = nodes
        var index = 0
        // The walk follows `firstChild`, `next` and `parent`, so it needs no recursion.
        while true {
            begin(nodes[index], in: &output)
            if nodes[index].firstChild != 0 {
                index = nodes[index].firstChild
                continue
            }
            Self.end(nodes[index].kind, in: &output)
            while index != 0, nodes[index].next == 0 {
                index = nodes[index].parent
                Self.end(nodes[index].kind, in: &output)
            }
            guard index != 0 else { return try output.take() }
            output.append(",")
            index = nodes[index].next
        }
    }

    @inline(__always)
    private func begin(_ node: Node, in output: inout JSONOutput) {
        if node.kind == .text, node.key.upperBound == node.text.lowerBound {
            return output.buffer.appendOrFail(node.key.lowerBound..<node.text.upperBound, of: bytes.buffer)
        }
        if !node.key.isEmpty { output.buffer.appendOrFail(node.key, of: bytes.buffer) }
        switch node.kind {
        case .text, .json: output.buffer.appendOrFail(node.text, of: bytes.buffer)
        case .array: output.append("[")
        case .object, .blank: output.append("{")
        }
    }

    @inline(__always)
    private static func end(_ kind: Kind, in output: inout JSONOutput) {
        switch kind {
        case .text, .json: break
        case .array: output.append("]")
        case .object, .blank: output.append("}")
        }
    }

    private typealias Member = (prefix: UInt64, node: Int)

    private func sortAllMembers() {
        var members: [Member] = []
        members.reserveCapacity(16)
        for object in nodes.indices where nodes[object].kind == .object && nodes[object].count > 1 {
            members.removeAll(keepingCapacity: true)
            var child: Int = nodes[object].firstChild
            while child != 0 {
                members.append((nodes[child].keyPrefix, child))
                child = nodes[child].next
            }
            let hasComplexKeys = nodes[object].hasComplexKeys
            // The sort is stable, so equal keys stay in the order in which they were encoded.
            if hasComplexKeys { members = sortedByName(members) } else { members.sort { precedes($0, $1) } }
            var following: Member = (0, 0)
            for member in members.reversed() where following.node == 0 || hasComplexKeys || precedes(member, following)
            {
                nodes[member.node].next = following.node
                following = member
            }
            nodes[object].firstChild = following.node
        }
    }

    @inline(__always)
    private func precedes(_ first: Member, _ second: Member) -> Bool {
        first.prefix == second.prefix ? precedesInFull(first.node, second.node) : first.prefix < second.prefix
    }

    /// The closing quote and the colon are left out.
    private func precedesInFull(_ first: Int, _ second: Int) -> Bool {
        bytes.buffer.range(nodes[first].key.dropLast(2), precedes: nodes[second].key.dropLast(2))
    }

    /// Keys that differ only in their Unicode normal form are one key, which keeps its first spelling.
    private func sortedByName(_ members: [Member]) -> [Member] {
        var latest: [String: Int] = [:]
        for (_, member) in members {
            if let earlier = latest.updateValue(member, forKey: name(of: member)) {
                nodes[member].key = nodes[earlier].key
            }
        }
        return latest.sorted { $0.key.utf8.lexicographicallyPrecedes($1.key.utf8) }.map { (0, $0.value) }
    }
}
