# What the `person` filter draws from. Any change here changes what a seed gives, and so what stored logs replay to.
first: [Aaron, Adriana, Alan, Amara, Anika, Arjun, Beatriz, Brandon, Caleb, Camille, Carlos, Clara, Damian, Dana,
  Darius, Denise, Diego, Elena, Elias, Erin, Farah, Felix, Fiona, Gavin, Grace, Hannah, Hassan, Helen, Hugo, Imani,
  Irene, Isaac, Jasmine, Joel, Jonas, Julia, Karen, Keith, Kenji, Laura, Leon, Lucia, Marcus, Marta, Megan, Mei, Nadia,
  Neil, Nora, Omar, Owen, Paula, Peter, Priya, Rafael, Renee, Ruth, Samir, Simone, Tara, Theo, Vera, Victor, Yvonne]
last: [Abbott, Alvarez, Bauer, Bennett, Brennan, Calloway, Castillo, Chandra, Conway, Dalton, Delgado, Duval, Eriksen,
  Farrell, Fischer, Fontaine, Gallo, Garner, Greer, Haddad, Hartley, Holm, Ibarra, Iyer, Jansen, Kaplan, Keller, Kowalski,
  Lambert, Larkin, Lindqvist, Maddox, Marino, Mercer, Morita, Nakamura, Navarro, Novak, Okafor, Olsen, Ortega, Pavlov,
  Pereira, Quinlan, Rahman, Reyes, Rowe, Sandoval, Sato, Schaefer, Sloan, Sorensen, Tanaka, Thornton, Tran, Underwood,
  Vance, Varga, Vogel, Walsh, Whitaker, Yoon, Zamora, Ziegler]
# The domain of the lab's own accounts, which is nobody's.
domains: [lab.test]
streets: [Alder Street, Ashford Road, Birch Lane, Bridge Street, Canal Street, Cedar Avenue, Chestnut Drive, Church Road,
  Dover Court, Fairview Avenue, Franklin Street, Grove Street, Harbor Way, Hawthorne Lane, Highland Avenue, Juniper Drive,
  Lakeview Drive, Laurel Street, Linden Avenue, Meadow Lane, Mill Road, Orchard Street, Prospect Avenue, Quarry Road,
  Ridge Road, Spruce Street, Summit Avenue, Sycamore Court, Union Street, Walnut Street, Willow Way, Winslow Road]
# A city, its state, the start of its postcodes and its area code.
towns:
  - [Akron, Ohio, "443", "330"]
  - [Albany, New York, "122", "518"]
  - [Boise, Idaho, "837", "208"]
  - [Dayton, Ohio, "454", "937"]
  - [Denver, Colorado, "802", "303"]
  - [Fresno, California, "937", "559"]
  - [Madison, Wisconsin, "537", "608"]
  - [Omaha, Nebraska, "681", "402"]
  - [Portland, Oregon, "972", "503"]
  - [Raleigh, North Carolina, "276", "919"]
  - [Reno, Nevada, "895", "775"]
  - [Richmond, Virginia, "232", "804"]
  - [Spokane, Washington, "992", "509"]
  - [Tampa, Florida, "336", "813"]
  - [Tucson, Arizona, "857", "520"]
  - [Tulsa, Oklahoma, "741", "918"]
