import Martlet

/// A post of a social feed: many keys, of which most are optional and half are absent, in nested objects.
final class Post: Codable, Sendable {
    struct Link: Codable {
        let url: String
        let expandedUrl: String?
        let displayUrl: String?
        let indices: [Int]
    }

    struct Mention: Codable {
        let id: Int64
        let screenName: String
        let name: String?
        let indices: [Int]
    }

    struct Size: Codable {
        let width: Int
        let height: Int
        let resize: String?
    }

    struct Media: Codable {
        let id: Int64
        let type: String
        let mediaUrl: String
        let altText: String?
        let durationMillis: Int?
        let sizes: [String: Size]
    }

    struct Entities: Codable {
        let links: [Link]?
        let mentions: [Mention]?
        let hashtags: [String]?
        let media: [Media]?

        init(_ number: Int) {
            let link = Link(
                url: "https://b.example/\(number)", expandedUrl: "https://brew.example/posts/\(number)",
                displayUrl: every(2, number, "brew.example/posts/…"), indices: [12, 35])
            let mention = Mention(
                id: Int64(number) * 104_729, screenName: "user\(number)", name: nil, indices: [3, 11])
            let photo = Media(
                id: Int64(number) << 40, type: "photo", mediaUrl: "https://brew.example/media/\(number).jpg",
                altText: every(3, number, "A glass of stout"), durationMillis: nil,
                sizes: [
                    "large": Size(width: 1024, height: 768, resize: "fit"),
                    "thumb": Size(width: 150, height: 150, resize: nil),
                ])
            links = every(2, number, [link])
            mentions = every(3, number, [mention, mention])
            hashtags = every(4, number, ["ale", "麦酒"])
            media = every(5, number, [photo])
        }
    }

    struct Author: Codable {
        let id: Int64
        let name: String
        let screenName: String
        let location: String?
        let biography: String?
        let url: String?
        let entities: Entities?
        let isProtected: Bool
        let isVerified: Bool?
        let followersCount: Int
        let followingCount: Int
        let listedCount: Int?
        let postsCount: Int
        let timeZone: String?
        let utcOffset: Int?
        let language: String?
        let profileImageUrl: String
        let profileBannerUrl: String?
        let profileLinkColor: String?
        let profileTextColor: String?
        let pinnedPostId: Int64?
        let followsYou: Bool?
        let isMuted: Bool?
        let isBlocked: Bool?

        init(_ number: Int) {
            id = Int64(number) * 104_729
            name = number % 3 == 0 ? "醸造所 \(number)" : "Brewer \(number)"
            screenName = "user\(number)"
            location = every(2, number, "New York")
            biography = every(3, number, "Brewing small beer since \(1900 + number % 120).\nViews are my own.")
            url = every(4, number, "https://brew.example/users/\(number)")
            entities = every(2, number, Entities(number / 2))
            isProtected = false
            isVerified = every(7, number, true)
            followersCount = number * 37
            followingCount = number % 500
            listedCount = every(2, number + 1, number % 40)
            postsCount = number * 11
            timeZone = every(3, number + 1, "America/New_York")
            utcOffset = every(3, number + 1, -18_000)
            language = every(1, number, "en")
            profileImageUrl = "https://brew.example/avatars/\(number)_normal.png"
            profileBannerUrl = every(2, number, "https://brew.example/banners/\(number)")
            profileLinkColor = every(2, number + 1, "0084B4")
            profileTextColor = every(2, number + 1, "333333")
            pinnedPostId = every(5, number, Int64(number) << 40)
            followsYou = every(4, number + 1, false)
            isMuted = every(9, number, false)
            isBlocked = every(11, number, false)
        }
    }

    let id: Int64
    let createdAt: Date
    let text: String
    let source: String?
    let isTruncated: Bool?
    let inReplyToPostId: Int64?
    let inReplyToUserId: Int64?
    let inReplyToScreenName: String?
    let author: Author
    let place: String?
    let coordinates: [Double]?
    let repost: Post?
    let repostCount: Int
    let likeCount: Int
    let replyCount: Int?
    let entities: Entities
    let isLiked: Bool?
    let isSensitive: Bool?
    let language: String?

    init(_ number: Int) {
        id = Int64(number) << 40 + 7919
        createdAt = Date(timeIntervalSince1970: Double(1_600_000_000 + number * 9973))
        text = number % 3 == 0 ? "@user\(number) 麦酒は麦芽とホップから造られる。🍺" : "Cask \(number) is on, and the \"pale\" is next."
        source = every(2, number, "Brew for iPhone")
        isTruncated = every(6, number, false)
        inReplyToPostId = every(4, number, Int64(number) << 39)
        inReplyToUserId = every(4, number, Int64(number) * 7919)
        inReplyToScreenName = every(4, number, "user\(number / 4)")
        author = Author(number * 7 + 1)
        place = every(10, number, "Brooklyn")
        coordinates = every(10, number, [40.6782, -73.9442])
        repost = number % 2 == 0 ? Post(number % 8 == 0 ? number / 2 + 2 : number + 1) : nil
        repostCount = number % 90
        likeCount = number * 3
        replyCount = every(2, number + 1, number % 12)
        entities = Entities(number)
        isLiked = every(3, number + 2, true)
        isSensitive = every(8, number, false)
        language = every(1, number, number % 3 == 0 ? "ja" : "en")
    }
}

private func every<Value>(_ step: Int, _ number: Int, _ value: Value) -> Value? { number % step == 0 ? value : nil }
