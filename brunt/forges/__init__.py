"""Reviews on pull requests. What to post is decided once; GitHub and GitLab carry it out."""
