"""The pages of the leaderboards, as Markdown and as a static site."""
