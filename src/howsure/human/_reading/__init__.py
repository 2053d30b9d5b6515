"""Reading ratings, votes and answers from a table or a Label Studio export."""
