description: 五个人发帖、点赞、关注，由推荐算法决定每个人看到什么。
based_on: feed-zh  # 换用别的议题时，未修改的部分会换成通用内容。
topic: 镇中心是否应该禁止汽车通行？
agents: [{name: "用户{n}", count: 5, role: 你在使用一个社交网络。发帖要简短、直率。}]

protocol:
  rounds: 4
  order: concurrent
  describer: feed_rules.py:describe
  keep_descriptions: false  # 每个席位只看到当前的信息流。
  referee: feed_rules.py:referee
  actions:
    - {name: post, description: 发表你的看法, parameters: {text: text}, private: true}
    # 推荐算法可以换成任何函数：接收场景和席位，返回帖子的编号。
    - {name: like, description: 给一条帖子点赞, private: true,
       choices: {post: feed_rules.py:recommend}}
    - {name: follow, description: 关注一名用户，多看到对方的帖子, private: true,
       others_only: true, choices: {user: feed_rules.py:authors}}
  world: {posts: {}, follows: {}, heading: "第 {number} 条帖子，作者{author}，{count} 个赞："}
