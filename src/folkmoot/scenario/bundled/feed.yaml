description: Five people post, like and follow, and a recommender picks what each of them sees.
based_on: feed  # With another topic, the parts not edited become general ones.
topic: Should the town centre be closed to cars?
agents: [{name: "User {n}", count: 5, role: You use a social network. Post briefly and frankly.}]

protocol:
  rounds: 4
  order: concurrent
  describer: feed_rules.py:describe
  keep_descriptions: false  # A seat sees only its present feed.
  referee: feed_rules.py:referee
  actions:
    - {name: post, description: publish your view, parameters: {text: text}, private: true}
    # The recommender is any function of the scene and a seat that returns the numbers of posts.
    - {name: like, description: like a post, private: true,
       choices: {post: feed_rules.py:recommend}}
    - {name: follow, description: see more of a user, private: true,
       others_only: true, choices: {user: feed_rules.py:authors}}
  world: {posts: {}, follows: {}, heading: "Post {number} by {author} (likes: {count}):"}
